import { join } from 'node:path';
import { readJsonValues } from '@venire/files';
import { attempt, InputError, Refusal } from '@venire/protocol';
import { readChain, verifyHistoryRow } from '@venire/verify';
import { type ClusterOptions, EXIT } from '../../conventions.ts';
import { startProgress } from '../../progress.ts';
import { paint, print, printJson, warn } from '../../terminal.ts';

export async function verify(file: string, options: ClusterOptions & { roster?: string }): Promise<void> {
  const chain = await readChain(options.roster ?? join(options.cluster, 'roster.json'));
  const byEpoch = new Map<number, number>();
  // No signature can show that a proposal has no verdict, so an open row is never counted as valid.
  let [valid, invalid, open] = [0, 0, 0];
  const check = (row: unknown): void => {
    const epoch = verifyHistoryRow(chain, row);
    if (epoch === undefined) open++;
    else {
      valid++;
      byEpoch.set(epoch, (byEpoch.get(epoch) ?? 0) + 1);
    }
  };
  const progress = startProgress('rows');
  try {
    for await (const entry of readJsonValues(file)) {
      const flaw = 'error' in entry ? entry.error : attempt(() => check(entry.value));
      if (flaw) {
        invalid++;
        progress.above(() =>
          warn(flaw instanceof Refusal ? `${entry.where}: ${flaw.message}` : flaw.message),
        );
      }
      progress.update(valid + invalid + open, valid + invalid + open);
    }
  } finally {
    progress.stop();
  }
  // An export that failed leaves an empty file, and that must not pass for a clean one.
  if (valid + invalid + open === 0)
    throw new InputError(
      `${file === '-' ? 'standard input' : file} holds no rows. "venire ledger export" writes them.`,
    );
  const failed = invalid > 0 || valid === 0;
  if (failed) process.exitCode = EXIT.no;
  const counts = `${valid} valid, ${invalid} invalid${open > 0 ? `, ${open} open and so unproved` : ''}`;
  if (options.json) printJson({ valid, invalid, ...(open > 0 && { open }) });
  else print(`${paint(failed ? 'red' : 'green', counts)}, against roster ${chain.current.id}.`);
  for (const [epoch, rows] of chain.epochs > 1 ? [...byEpoch].sort(([a], [b]) => a - b) : []) {
    const standing =
      epoch < chain.epochs - 1 ? 'which has ended: history, that authorises no delivery' : 'the newest';
    (options.json ? warn : print)(`${rows} of epoch ${epoch}, ${standing}.`);
  }
}
