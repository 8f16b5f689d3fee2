import { openCluster, pruneCluster } from '@venire/admin';
import { cutoffMs } from '@venire/node';
import { EXIT } from '../../conventions.ts';
import { print, printJson, warn } from '../../terminal.ts';
import { type LedgerOptions, ledgerOwner } from './epochs.ts';

export async function prune({ cluster: dir, peer, json }: LedgerOptions): Promise<void> {
  const cluster = await openCluster(dir);
  const only = peer === undefined ? undefined : ledgerOwner(cluster, peer);
  const before = new Date(cutoffMs(cluster.roster, 0)).toISOString();
  const { pruned, waiting, failures } = await pruneCluster(cluster, only);
  const finished = failures.length + Object.keys(waiting).length === 0;

  if (json) printJson(finished ? { pruned } : { pruned, waiting, failures });
  else print(`Deleted ${pruned} bodies from before ${before}. Every certificate is kept.`);
  for (const [name, count] of Object.entries(waiting))
    warn(
      `${name} keeps ${count} old ${count === 1 ? 'body' : 'bodies'} that a vote, a delivery or a reader waits for.`,
    );
  for (const failure of failures) warn(`${failure.replace(/\.$/, '')}.`);
  if (finished) return;
  warn('venire: The prune is not finished. Run it again when that is settled.');
  process.exitCode = failures.length > 0 ? EXIT.unreachable : EXIT.no;
}
