import { type Applied, applyConfig, type Effect } from '@venire/admin';
import { EXIT } from '../../conventions.ts';
import { finishBeforeShutdown } from '../../shutdown.ts';
import { paint, print, printable, printJson } from '../../terminal.ts';
import { type ChangeFlags, changeOptionsOf, printAftermath } from '../roster/change.ts';

const EFFECTS: Record<Effect, string> = {
  'at-once': 'at once',
  'rolling-restart': 'by a rolling restart',
  'full-restart': 'by a restart of all that runs here',
  'new-epoch': 'in a new epoch',
};

export async function apply(flags: ChangeFlags): Promise<void> {
  const applying = applyConfig(flags.cluster, changeOptionsOf(flags)).then((applied) => {
    if (applied.unmet.length > 0) process.exitCode = EXIT.no;
    if (flags.json) printJson(applied);
    else describe(applied, flags);
  });
  // Ctrl-C must not leave a service stopped, or the cluster paused.
  await finishBeforeShutdown(applying);
}

function describe(applied: Applied, { dryRun }: ChangeFlags): void {
  const { file, carried, differences, unmet, changed, newEpoch, newPoolKey, epoch } = applied;
  if (carried.length > 0)
    print(printable(`${dryRun ? 'To be carried' : 'Carried'} over into ${file}, from the cluster's folder:`));
  for (const line of carried) print(printable(`  ${line}`));
  for (const { change, effect } of differences)
    print(`${printable(change)}  ${paint('dim', `(${EFFECTS[effect]})`)}`);
  printAftermath(applied);
  for (const line of unmet) print(paint('red', printable(line)));
  if (newEpoch)
    print(`${paint('green', `Epoch ${epoch}`)} has begun${newPoolKey ? ', with a new pool key' : ''}.`);
  if (dryRun && carried.length + differences.length > 0)
    print('That was a dry run, and nothing was changed.');
  else if (unmet.length > 0) print(printable(`The cluster does not match ${file} yet.`));
  else if (changed) print(printable(`The cluster now matches ${file}.`));
  else print(printable(`There is nothing to change. The cluster matches ${file}.`));
}
