import { existsSync, statSync } from 'node:fs';
import { DEFAULT_CONFIG_FILE, loadConfig } from '@venire/cluster';
import { readCards } from '@venire/cluster/ceremony/card';
import { changeRoster, type Outcome } from '@venire/cluster/roster/change';
import {
  addPeers,
  applyConfig,
  type Request,
  reinstateAgents,
  rekeyPeers,
  removePeers,
  renewRoster,
  type Subject,
} from '@venire/cluster/roster/requests';
import { plainPeer } from '../../launcher.ts';
import { interrupted, onShutdown } from '../../shutdown.ts';
import { paint, print, printable, printJson, warn } from '../../terminal.ts';
import type { ClusterOptions } from '../cluster/options.ts';

interface ChangeOptions extends ClusterOptions {
  drain: number;
  deadline: number;
  force?: boolean;
  dryRun?: boolean;
}

/** A folder that happens to have an agent's name is not its card, so a folder of cards is written with a slash. */
const isPath = (argument: string): boolean =>
  /[/\\]|\.json$/i.test(argument) || (existsSync(argument) && statSync(argument).isFile());

const subjectsOf = (peers: string[]): Subject[] =>
  peers.flatMap((peer): Subject[] => (isPath(peer) ? readCards([peer]) : [peer]));

export function add(
  peers: string[],
  options: ChangeOptions & { role?: 'auditor' | 'agent'; config?: string },
): Promise<void> {
  const file = options.config ?? (existsSync(DEFAULT_CONFIG_FILE) ? DEFAULT_CONFIG_FILE : undefined);
  return run(
    addPeers(subjectsOf(peers), file === undefined ? undefined : loadConfig(file), options.role),
    options,
  );
}

export const remove = (names: string[], options: ChangeOptions): Promise<void> =>
  run(removePeers(names), options);

export const rekey = (peers: string[], options: ChangeOptions): Promise<void> =>
  run(rekeyPeers(subjectsOf(peers)), options);

export const apply = (options: ChangeOptions & { config: string }): Promise<void> =>
  run(applyConfig(options.config), options);

export const reinstate = (agents: string[], options: ChangeOptions): Promise<void> =>
  run(reinstateAgents(agents), options);

export const renew = (options: ChangeOptions): Promise<void> => run(renewRoster, options);

async function run(request: Request, options: ChangeOptions): Promise<void> {
  const { cluster, drain, deadline, force, dryRun, json } = options;
  const changing = changeRoster(cluster, request, {
    ...{ launcher: plainPeer, signal: interrupted, onNews: warn, force, dryRun },
    ...{ drainMs: drain * 1000, ceremonyMs: deadline * 1000 },
  }).then((outcome) => {
    if (json) printJson(outcome);
    else describe(outcome, options);
  });
  // Ctrl-C lifts the pause, or if the roster is signed already, lets the hand-out finish.
  onShutdown(() => changing.catch(() => {}));
  await changing;
}

function describe(outcome: Outcome, { dryRun }: ChangeOptions): void {
  const { changed, epoch, changes, notes, newPoolKey, drained, behind } = outcome;
  for (const line of changes) print(printable(line));
  for (const note of notes) print(paint('yellow', printable(note)));
  if (drained === false) print(paint('yellow', `What was still open in epoch ${epoch - 1} has expired.`));
  if (behind.length > 0) print(`Not reached, and will catch up when they run: ${behind.join(', ')}.`);
  const key = newPoolKey ? ', with a new pool key' : '';
  if (changed) print(`${paint('green', `Epoch ${epoch}`)} has begun${key}.`);
  else if (dryRun && changes.length > 0) print(`That would be epoch ${epoch + 1}${key}. Nothing was signed.`);
  else
    print(
      `${dryRun ? 'Nothing was signed' : 'There is nothing to change'}. The cluster is in epoch ${epoch}.`,
    );
}
