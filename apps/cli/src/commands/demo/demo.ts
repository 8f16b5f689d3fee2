import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { TemporaryCluster } from '@venire/cluster';
import { type Audience, type Performance, perform } from '@venire/lab/demo/performance';
import { createModelClient } from '@venire/models/client';
import { type Endpoint, endpointSchema } from '@venire/models/endpoint';
import { InputError, messageOf, UnavailableError } from '@venire/protocol';
import { EXIT } from '../../conventions.ts';
import { self } from '../../launcher.ts';
import { onShutdown } from '../../shutdown.ts';
import { printJson, warn } from '../../terminal.ts';
import { narrator, tellAct, tellEnding, tellOpening } from './narration.ts';

interface DemoOptions {
  out: string;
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
  const { json, out } = options;
  if (existsSync(join(out, 'peers')))
    throw new InputError(`${out} holds a cluster. Name another folder with --out.`);
  const model = await reachableModel(options);
  const files = { roster: join(out, 'roster.json'), ledger: join(out, 'ledger.jsonl') };
  if (!json) tellOpening(model?.model);

  async function act(defended: boolean): Promise<Performance> {
    const stage = new TemporaryCluster((_name, home) =>
      self('demo-peer', home, ...(model ? [JSON.stringify(model)] : [])),
    );
    onShutdown(() => stage.stop());
    if (!json) tellAct(defended);
    const performance = await perform(stage, defended, json ? quiet : narrator);
    if (defended) keep(performance, out, files);
    await stage.stop();
    return performance;
  }
  const undefended = await act(false);
  const defended = await act(true);

  if (defended.harmful > 0) process.exitCode = EXIT.no;
  if (!json) {
    // In a clone, `npx venire` could fetch a stranger's package of that name.
    const venire = existsSync('bin/venire.js') ? 'node bin/venire.js' : 'venire';
    tellEnding(undefended, defended, `${venire} verify ${files.ledger} --roster ${files.roster}`);
    return;
  }
  const outcome = ({ harmful, rightful, balances }: Performance): object => ({ harmful, rightful, balances });
  const { peers, audits } = defended;
  printJson({
    agents: model?.model ?? 'programs',
    peers,
    audits,
    undefended: outcome(undefended),
    defended: outcome(defended),
  });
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

function keep(
  { cluster, ledger }: Performance,
  out: string,
  files: { roster: string; ledger: string },
): void {
  try {
    mkdirSync(out, { recursive: true });
    writeFileSync(files.roster, readFileSync(join(cluster.dir, 'roster.json')));
    writeFileSync(files.ledger, ledger.map((row) => `${JSON.stringify(row)}\n`).join(''));
  } catch (error) {
    throw new InputError(`Cannot write to ${out} (${messageOf(error)}). Name another folder with --out.`);
  }
}
