import { join } from 'node:path';
import { readJsonValues } from '@venire/judges/records/json-values';
import { readChain } from '@venire/peer/home/files';
import { attempt, InputError, Refusal } from '@venire/protocol';
import { verifyHistoryRow } from '@venire/protocol/export';
import { EXIT } from '../../conventions.ts';
import { startProgress } from '../../progress.ts';
import { paint, print, printJson, warn } from '../../terminal.ts';
import type { ClusterOptions } from '../cluster/options.ts';

export async function verify(file: string, options: ClusterOptions & { roster?: string }): Promise<void> {
  const chain = await readChain(options.roster ?? join(options.cluster, 'roster.json'));
  const byEpoch = new Map<number, number>();
  const check = (row: unknown): void => {
    const epoch = verifyHistoryRow(chain, row);
    if (epoch !== undefined) byEpoch.set(epoch, (byEpoch.get(epoch) ?? 0) + 1);
  };
  const progress = startProgress('rows');
  let [valid, invalid] = [0, 0];
  try {
    for await (const entry of readJsonValues(file)) {
      const flaw = 'error' in entry ? entry.error : attempt(() => check(entry.value));
      if (flaw) {
        invalid++;
        progress.above(() =>
          warn(flaw instanceof Refusal ? `${entry.where}: ${flaw.message}` : flaw.message),
        );
      } else valid++;
      progress.update(valid + invalid, valid + invalid);
    }
  } finally {
    progress.stop();
  }
  // An export that failed leaves an empty file, and that must not pass for a clean one.
  if (valid + invalid === 0)
    throw new InputError(
      `${file === '-' ? 'standard input' : file} holds no rows. "venire ledger export" writes them.`,
    );
  if (invalid > 0) process.exitCode = EXIT.no;
  if (options.json) printJson({ valid, invalid });
  else
    print(
      `${paint(invalid > 0 ? 'red' : 'green', `${valid} valid, ${invalid} invalid`)}, against roster ${chain.current.id}.`,
    );
  for (const [epoch, rows] of chain.epochs > 1 ? [...byEpoch].sort(([a], [b]) => a - b) : []) {
    const standing =
      epoch < chain.epochs - 1 ? 'which has ended: history, that authorises no delivery' : 'the newest';
    (options.json ? warn : print)(`${rows} of epoch ${epoch}, ${standing}.`);
  }
}
