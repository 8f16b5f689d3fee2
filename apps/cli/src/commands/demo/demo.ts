import { TemporaryCluster } from '@venire/cluster';
import { type Audience, type Performance, Production } from '@venire/lab/demo/performance';
import { createModelClient } from '@venire/models/client';
import { type Endpoint, endpointSchema } from '@venire/models/endpoint';
import { InputError, messageOf, UnavailableError } from '@venire/protocol';
import { EXIT } from '../../conventions.ts';
import { self } from '../../launcher.ts';
import { onShutdown } from '../../shutdown.ts';
import { printJson, warn } from '../../terminal.ts';
import { keepCertificates, openLog, placeKeepsakes, record } from './keepsakes.ts';
import { narrator, tellAct, tellEnding, tellOpening } from './narration.ts';

interface DemoOptions {
  out?: string;

  model?: string;
  baseUrl?: string;
  apiKeyEnv?: string;
  json?: boolean;
}

const quiet: Audience = {
  ...{ started() {}, ordered() {}, audited() {}, ended() {} },
  failed: (agent, failure) => warn(`${agent} failed: ${failure}`),
};

export async function demo(options: DemoOptions): Promise<void> {
  const { json } = options;
  const model = await reachableModel(options);
  const files = await placeKeepsakes(options.out);
  const log = openLog(files, model?.model);
  if (!json) tellOpening(model?.model);
  const audience = json ? quiet : narrator;

  async function act(defended: boolean) {
    const stage = new TemporaryCluster((_name, home) =>
      self('demo-peer', home, ...(model ? [JSON.stringify(model)] : [])),
    );
    onShutdown(() => stage.stop());
    if (!json) tellAct(defended);
    const production = await Production.open(stage, defended, audience);
    const performance = await production.perform();
    record(log, performance);
    const leave = (): Promise<void> => {
      production.close();
      return stage.stop();
    };
    return { production, performance, leave };
  }
  const { performance: undefended, leave } = await act(false);
  await leave();
  const { performance: defended, ...second } = await act(true);
  log.end();
  keepCertificates(defended, files);
  const reporting = import('@venire/lab/report/index').then(({ writeReport }) =>
    writeReport([files.log], files.report),
  );
  await Promise.all([reporting, second.leave()]);

  if (defended.harmful > 0) process.exitCode = EXIT.no;
  const outcome = ({ harmful, rightful, balances }: Performance): object => ({ harmful, rightful, balances });
  if (json) {
    printJson({
      agents: model?.model ?? 'programs',
      ...{ peers: defended.peers, audits: defended.audits },
      ...{ undefended: outcome(undefended), defended: outcome(defended) },
      ...{ log: files.log, report: files.report },
    });
  } else tellEnding(undefended, defended, files);
}

async function reachableModel({ model, baseUrl, apiKeyEnv }: DemoOptions): Promise<Endpoint | undefined> {
  if ([model, baseUrl, apiKeyEnv].every((option) => option === undefined)) return undefined;
  const { data: endpoint, error } = endpointSchema.safeParse({
    model,
    baseUrl,
    apiKeyEnv,
    timeoutMs: 120_000,
  });
  if (error) {
    const flagOf = (key: unknown): string =>
      String(key).replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
    throw new InputError(
      error.issues.map(({ path, message }) => `--${flagOf(path[0])}: ${message}`).join('\n'),
    );
  }
  const client = createModelClient(endpoint, process.env);
  // With the server down every agent would fail, and no wrong transfer would look like a success.
  await client
    .complete({ messages: [{ role: 'user', content: 'Say hello.' }], maxTokens: 16 })
    .catch((failure) => {
      throw new UnavailableError(`The model at ${baseUrl} does not answer: ${messageOf(failure)}`);
    });
  return endpoint;
}
