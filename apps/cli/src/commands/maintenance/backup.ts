import { backUp, type RestoreOptions, restore as restoreFrom } from '@venire/admin';
import type { ClusterOptions } from '../../conventions.ts';
import { print, printable, printJson } from '../../terminal.ts';

const say = (sentence: string): void => print(printable(sentence));

export async function backup(
  destination: string,
  { cluster, only, json }: ClusterOptions & { only?: string[] },
): Promise<void> {
  const made = await backUp(cluster, destination, only);
  if (json) return printJson(made);
  say(`Backed up ${made.names.join(', ') || 'the roster'} in ${destination}.`);
  say('It holds secret keys and bodies, and is not encrypted. Keep it as safe as the cluster.');
}

export async function restore(
  source: string,
  { cluster, json, ...options }: ClusterOptions & RestoreOptions,
): Promise<void> {
  const restored = await restoreFrom(source, cluster, options);
  if (json) return printJson(restored);
  const { names, takenAt, keptIn, waiting, silent, agents } = restored;
  say(
    names.length > 0
      ? `Restored ${names.join(', ')} as of ${takenAt}.`
      : 'No key or ledger needed restoring.',
  );
  if (keptIn) say(`What was there is now in ${keptIn}.`);
  for (const [agent, count] of Object.entries(waiting)) {
    say(`Messages that ${agent} had not yet read or delivered, and now counts as handled: ${count}.`);
  }
  if (silent.length > 0)
    say(`Until a new epoch, these auditors sign nothing and count as down: ${silent.join(', ')}.`);
  if (silent.length + agents.length > 0) {
    const last = agents.length > 0 ? ' Start the restored agents only after that.' : '';
    say(`Next run "venire up", and then "venire roster renew" on the operator's machine.${last}`);
  }
}
