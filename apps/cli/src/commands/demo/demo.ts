import { once } from 'node:events';
import { TemporaryCluster } from '@venire/admin';
import { DemoCluster, type DemoRun } from '@venire/demo';
import { createModelClient, type Endpoint, endpointSchema } from '@venire/models';
import { InputError, messageOf, UnavailableError } from '@venire/protocol';
import { EXIT } from '../../conventions.ts';
import { self } from '../../launcher.ts';
import { interrupted, onShutdown, treatSignalsAsSuccess } from '../../shutdown.ts';
import { printJson } from '../../terminal.ts';
import { keepCertificates, keepReport, openLog, placeArtifacts, record } from './artifacts.ts';
import { lookout, narrator, quiet, tellAct, tellEnding, tellOpening, tellWatching } from './narration.ts';

interface DemoOptions {
  out?: string;
  watch?: boolean;

  model?: string;
  baseUrl?: string;
  apiKeyEnv?: string;
  json?: boolean;
}

export async function demo(options: DemoOptions): Promise<void> {
  const { json, watch } = options;
  const model = await reachableModel(options);
  const files = await placeArtifacts(options.out);
  const log = openLog(files, model?.model);
  if (!json) tellOpening(model?.model);

  async function act(defended: boolean): Promise<[DemoRun, DemoCluster]> {
    const stage = new TemporaryCluster((_name, home) =>
      self('demo-peer', home, ...(model ? [JSON.stringify(model)] : [])),
    );
    onShutdown(() => stage.stop());
    if (!json) tellAct(defended);
    const production = await DemoCluster.open(stage, defended, json ? quiet : narrator);
    const performance = await production.perform();
    record(log, performance);
    return [performance, production];
  }
  const [undefended, first] = await act(false);
  await first.close();
  const [defended, second] = await act(true);
  log.end();
  keepCertificates(defended, files);
  await Promise.all([keepReport(files), watch || second.close()]);
  const dashboard = watch ? await openDashboard(defended.cluster.dir) : undefined;

  if (defended.harmful > 0) process.exitCode = EXIT.no;
  const outcome = ({ harmful, rightful, balances }: DemoRun): object => ({ harmful, rightful, balances });
  if (json) {
    printJson({
      agents: model?.model ?? 'programs',
      ...{ peers: defended.peers, audits: defended.audits },
      ...{ undefended: outcome(undefended), defended: outcome(defended) },
      ...{ log: files.log, report: files.report, dashboard },
    });
  } else tellEnding(undefended, defended, files);
  if (!dashboard) return;

  if (!json) tellWatching(dashboard, !model);
  await (model ? once(interrupted, 'abort') : second.carryOn(json ? quiet : lookout(dashboard), interrupted));
}

async function openDashboard(cluster: string): Promise<string> {
  const { startDashboard } = await import('@venire/dashboard');
  const { url, stop } = await startDashboard({ cluster, listen: '127.0.0.1:0' });
  onShutdown(stop);
  treatSignalsAsSuccess();
  return url;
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
