import { abortCeremony, type CeremonyStatus, ceremonyStatus } from '@venire/admin';
import { type ClusterOptions, EXIT } from '../../conventions.ts';
import { print, printable, printJson, table } from '../../terminal.ts';

const STEPS: Record<CeremonyStatus['step'], string> = {
  commit: 'committed to a secret',
  deal: "checked the others' commitments",
  combine: 'has its share',
  endorse: 'endorsed the roster',
};

export async function status(options: ClusterOptions): Promise<void> {
  const current = await ceremonyStatus(options.cluster);
  show(current, options);
  if (current.state !== 'running' && current.state !== 'finished') process.exitCode = EXIT.no;
}

export async function abort(options: ClusterOptions): Promise<void> {
  const current = await abortCeremony(options.cluster);
  show(current, options);
  if (current.state !== 'finished') return;
  if (!options.json) print('It cannot be aborted now. Change the cluster with "venire roster".');
  process.exitCode = EXIT.no;
}

function show(current: CeremonyStatus, { json }: ClusterOptions): void {
  const { id, list, began, state, step, waiting, reason, findings } = current;
  const { epoch, threshold } = list;
  const deadline = new Date(Date.parse(began) + list.deadlineMs).toISOString();
  const auditors = list.auditors.map(({ name }) => name);
  if (json) {
    printJson({
      ceremony: id,
      epoch,
      state,
      step,
      began,
      deadline,
      threshold,
      auditors,
      waiting,
      reason,
      findings,
    });
    return;
  }
  const phrase = {
    running: `runs until ${deadline} at the latest`,
    finished: 'has finished',
    failed: `failed: ${reason}`,
    aborted: `was aborted: ${reason}`,
    interrupted: 'was cut short, and made no roster. Run the command again',
  }[state];
  print(printable(`The key ceremony ${id.slice(0, 8)} for epoch ${epoch} ${phrase}.`));
  for (const finding of findings) print(printable(`  ${finding.name} ${finding.reason}`));
  if (state !== 'running') return;
  const rows = auditors.map((name) => [
    name,
    waiting.find((one) => one.name === name)?.reason ?? STEPS[step],
  ]);
  print(`\n${table(['auditor', `step: ${step}`], rows)}`);
}
