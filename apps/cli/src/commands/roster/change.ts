import { existsSync, statSync } from 'node:fs';
import {
  addPeers,
  type CardOrName,
  type ChangeOptions as Changing,
  changeRoster,
  configForAdding,
  configPathOf,
  type RosterChange,
  type RosterRequest,
  readCards,
  reinstateAgents,
  rekeyPeers,
  removePeers,
  renewRoster,
  trackJoined,
} from '@venire/admin';
import { configFile, configPath } from '@venire/config';
import type { ClusterOptions } from '../../conventions.ts';
import { plainPeer } from '../../launcher.ts';
import { interrupted, onShutdown } from '../../shutdown.ts';
import { paint, print, printable, printJson, warn } from '../../terminal.ts';

export interface ChangeOptions extends ClusterOptions {
  drain: number;
  deadline: number;
  force?: boolean;
  dryRun?: boolean;
}

/** A folder that happens to have an agent's name is not its card, so a folder of cards is written with a slash. */
const isPath = (argument: string): boolean =>
  /[/\\]|\.json$/i.test(argument) || (existsSync(argument) && statSync(argument).isFile());

const subjectsOf = (peers: string[]): CardOrName[] =>
  peers.flatMap((peer): CardOrName[] => (isPath(peer) ? readCards([peer]) : [peer]));

export async function add(
  peers: string[],
  options: ChangeOptions & { role?: 'auditor' | 'agent'; config?: string },
): Promise<void> {
  const { cluster, dryRun, role } = options;
  const own = configPathOf(cluster);
  const path = options.config ?? own ?? configPath();
  const file = path === undefined ? undefined : configFile(path);
  const subjects = subjectsOf(peers);
  await run(addPeers(subjects, file && configForAdding(file, subjects, role), role), options);
  if (own && !dryRun)
    trackJoined(
      cluster,
      configFile(own),
      subjects.map((subject) => (typeof subject === 'string' ? subject : subject.name)),
    );
}

export const remove = (names: string[], options: ChangeOptions): Promise<void> =>
  run(removePeers(names), options);

export const rekey = (peers: string[], options: ChangeOptions): Promise<void> =>
  run(rekeyPeers(subjectsOf(peers)), options);

export const reinstate = (agents: string[], options: ChangeOptions): Promise<void> =>
  run(reinstateAgents(agents), options);

export const renew = (options: ChangeOptions): Promise<void> => run(renewRoster, options);

export const changeOptionsOf = ({ drain, deadline, force, dryRun }: ChangeOptions): Changing => ({
  ...{ launcher: plainPeer, signal: interrupted, onNews: warn, force, dryRun },
  ...{ drainMs: drain * 1000, ceremonyMs: deadline * 1000 },
});

async function run(request: RosterRequest, options: ChangeOptions): Promise<void> {
  const { cluster, json } = options;
  const changing = changeRoster(cluster, request, changeOptionsOf(options)).then((outcome) => {
    if (json) printJson(outcome);
    else describe(outcome, options);
  });
  // Ctrl-C lifts the pause, or if the roster is signed already, lets the hand-out finish.
  onShutdown(() => changing.catch(() => {}));
  await changing;
}

export function printAftermath({
  notes,
  drained,
  behind,
}: Pick<RosterChange, 'notes' | 'drained' | 'behind'>): void {
  for (const note of notes) print(paint('yellow', printable(note)));
  if (drained === false) print(paint('yellow', 'What was still open in the old epoch has expired.'));
  if (behind.length > 0) print(`Not reached, and will catch up when they run: ${behind.join(', ')}.`);
}

function describe(outcome: RosterChange, { dryRun }: ChangeOptions): void {
  const { changed, epoch, changes, newPoolKey } = outcome;
  for (const line of changes) print(printable(line));
  printAftermath(outcome);
  const key = newPoolKey ? ', with a new pool key' : '';
  if (changed) print(`${paint('green', `Epoch ${epoch}`)} has begun${key}.`);
  else if (dryRun && changes.length > 0) print(`That would be epoch ${epoch + 1}${key}. Nothing was signed.`);
  else
    print(
      `${dryRun ? 'Nothing was signed' : 'There is nothing to change'}. The cluster is in epoch ${epoch}.`,
    );
}
