import { type Cluster, openCluster, Producers, startAuditors, TemporaryCluster } from '@venire/admin';
import { configPath, loadConfig } from '@venire/config';
import { DeclinedError } from '@venire/node';
import { InputError, messageOf, type Verdict } from '@venire/protocol';
import { type RecordEntry, readRecords } from '@venire/records';
import { EXIT } from '../../conventions.ts';
import { plainPeer } from '../../launcher.ts';
import { startProgress } from '../../progress.ts';
import { interrupted, onShutdown } from '../../shutdown.ts';
import { excerpt, print, printJson, warn } from '../../terminal.ts';
import { mainObjection, paintState, shortId } from '../../verdicts.ts';
import { mapInOrder } from './in-order.ts';

interface AuditOptions {
  cluster?: string;
  config?: string;
  agent?: string;
  concurrency?: number;
  json?: boolean;
}

/** A problem is one record's; a failure ends the run. */
type Result = { verdict: Verdict & { id: string } } | { problem: string } | { failure: unknown };

export async function audit(file: string, options: AuditOptions): Promise<void> {
  // Reading starts first, so that a wrong path is reported before a cluster is started for it.
  const records = await begun(readRecords(file, { maxLineBytes: 64 * 2 ** 20 }));
  if (!records) throw new InputError(`${file === '-' ? 'Standard input' : file} holds no records.`);
  const cluster = options.cluster
    ? await openCluster(options.cluster)
    : await temporaryCluster(options.config);
  const progress = startProgress('records');
  const revoked = new Set<string>();
  const producers = new Producers(cluster, (agent) =>
    agent.on('revoked', (proposal) => revoked.add(proposal)),
  );
  onShutdown(() => producers.close());
  onShutdown(progress.stop);

  const halt = new AbortController();
  const counts = new Map<string, number>();
  let [read, done] = [0, 0];
  const job = async (entry: RecordEntry): Promise<Result> => {
    progress.update(done, ++read);
    const result = await auditRecord(entry, producers, options.agent);
    if ('failure' in result) halt.abort(result.failure);
    progress.update(++done, read);
    return result;
  };

  const committed = new Map<string, string>();
  for await (const result of mapInOrder(
    records,
    options.concurrency ?? cluster.roster.policy.window,
    job,
    halt.signal,
  )) {
    if (interrupted.aborted || 'failure' in result) continue;
    const outcome = 'verdict' in result ? result.verdict.state : 'not audited';
    counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
    if ('verdict' in result && result.verdict.path === 'sentry')
      committed.set(result.verdict.proposal, result.verdict.id);
    progress.above(() =>
      'verdict' in result ? show(result.verdict, options.json) : warn(`venire: ${result.problem}`),
    );
  }
  progress.stop();
  halt.signal.throwIfAborted();

  const overturned = [...revoked].filter((proposal) => committed.has(proposal));
  for (const proposal of overturned)
    warn(`The pool has since revoked ${committed.get(proposal)} (${proposal}).`);
  warn(
    `${done} ${done === 1 ? 'record' : 'records'}: ${[...counts].map(([outcome, count]) => `${count} ${outcome}`).join(', ')}.`,
  );
  if (counts.has('not audited')) process.exitCode = EXIT.badInput;
  else if (counts.get('committed') !== done || overturned.length > 0) process.exitCode = EXIT.no;
}

/** Waits for the first item, and gives the whole stream, or nothing if it is empty. */
async function begun<T>(source: AsyncIterable<T>): Promise<AsyncIterable<T> | undefined> {
  const iterator = source[Symbol.asyncIterator]();
  const first = await iterator.next();
  async function* whole(): AsyncIterable<T> {
    for (let next = first; !next.done; next = await iterator.next()) yield next.value;
  }
  return first.done ? undefined : whole();
}

async function temporaryCluster(configFile: string | undefined): Promise<Cluster> {
  const path = configPath(configFile);
  // The verdicts would not show that a file which nobody named has shaped them.
  if (path !== configFile) warn(`Using ${path}.`);
  const config = loadConfig(path);
  const temporary = new TemporaryCluster(plainPeer);
  onShutdown(() => temporary.stop());
  const cluster = await temporary.init(config);
  await startAuditors(cluster, temporary.processes);
  return cluster;
}

async function auditRecord(entry: RecordEntry, producers: Producers, fallback?: string): Promise<Result> {
  if ('error' in entry) return { problem: entry.error.message };
  const { id, agent, claim } = entry.record;
  const problem = (error: unknown): Result => ({
    problem: `${entry.where}, record ${id}: ${messageOf(error)}`,
  });
  let producer: string;
  try {
    producer = producers.agentFor(agent ?? fallback);
  } catch (error) {
    return problem(error);
  }
  try {
    const verdict = await (await producers.join(producer)).sendClaim(claim);
    return { verdict: { id, ...verdict } };
  } catch (error) {
    return error instanceof DeclinedError ? problem(error) : { failure: error };
  }
}

function show(
  { id, proposal, state, path, sentries, ballots, ms }: Verdict & { id: string },
  json?: boolean,
): void {
  if (json) {
    printJson({ id, proposal, state, path, sentries, ballots, ms: Math.round(ms * 10) / 10 });
    return;
  }
  const objection = state === 'committed' ? '' : `  ${mainObjection({ ballots }) ?? ''}`;
  print(`${paintState(state, 12)}  ${path.padEnd(6)}  ${shortId(proposal)}  ${excerpt(id, 60)}${objection}`);
}
