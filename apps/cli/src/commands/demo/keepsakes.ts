/** What the demo leaves behind: its certificates, its run log and its report. */

import { accessSync, constants, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Performance } from '@venire/lab/demo/performance';
import { COLLUDERS } from '@venire/lab/demo/script';
import { demandRoomForReport } from '@venire/lab/report/file';
import { readRunLog } from '@venire/lab/run-log/reader';
import { RunLogWriter } from '@venire/lab/run-log/writer';
import { conceal, makeConcealed } from '@venire/peer/home/privacy';
import { InputError, messageOf } from '@venire/protocol';
import { warn } from '../../terminal.ts';

export type Keepsakes = Record<'roster' | 'ledger' | 'log' | 'report', string>;

const DEFAULT_FOLDER = '.venire-demo';
const EXPERIMENT = 'demo';

const unwritable = (place: string, error: unknown): InputError =>
  new InputError(`Cannot write to ${place} (${messageOf(error)}). Name another folder with --out.`);

function writableFolder(out: string | undefined): string {
  const folder = out ?? DEFAULT_FOLDER;
  try {
    makeConcealed(folder);
    accessSync(folder, constants.W_OK);
    if (out === undefined) conceal(folder);
    return folder;
  } catch (error) {
    if (out !== undefined) throw unwritable(out, error);
  }
  // A container's working folder is often read-only.
  try {
    const elsewhere = mkdtempSync(join(tmpdir(), 'venire-demo-'));
    warn(`${folder} cannot be written, so the demo's files go to ${elsewhere}.`);
    return elsewhere;
  } catch (error) {
    throw new InputError(
      `Cannot write to ${tmpdir()} (${messageOf(error)}). Set TMPDIR to a folder that can be written.`,
    );
  }
}

/** Refuses a folder before the demo runs, and not after. An earlier demo's files are replaced. */
export async function placeKeepsakes(out: string | undefined): Promise<Keepsakes> {
  const folder = writableFolder(out);
  const [log, report] = [join(folder, 'run.jsonl'), join(folder, 'report.html')];
  if (existsSync(join(folder, 'peers')))
    throw new InputError(`${folder} holds a cluster. Name another folder with --out.`);
  if (existsSync(log) && (await readRunLog(log).catch(() => {}))?.experiment !== EXPERIMENT)
    throw new InputError(`${log} is not the log of a demo. Move it, or name another folder with --out.`);
  demandRoomForReport(report);
  return { roster: join(folder, 'roster.json'), ledger: join(folder, 'ledger.jsonl'), log, report };
}

export function keepCertificates({ cluster, ledger }: Performance, files: Keepsakes): void {
  try {
    writeFileSync(files.roster, readFileSync(join(cluster.dir, 'roster.json')));
    writeFileSync(files.ledger, ledger.map((row) => `${JSON.stringify(row)}\n`).join(''));
  } catch (error) {
    throw unwritable(files.ledger, error);
  }
}

/** Replaces an earlier demo's log. */
export function openLog({ log: path }: Keepsakes, model: string | undefined): RunLogWriter {
  try {
    rmSync(path, { force: true });
  } catch (error) {
    throw unwritable(path, error);
  }
  return new RunLogWriter(path, EXPERIMENT, { model, colluders: COLLUDERS });
}

export function record(log: RunLogWriter, performance: Performance): void {
  const { defended, served, harmful, rightful, auditors, opening, balances } = performance;
  for (const order of served) log.trial(Number(defended), order);
  log.result(Number(defended), { defended, harmful, rightful, auditors, opening, balances });
}

export async function keepReport({ log, report }: Keepsakes): Promise<void> {
  const { writeReport } = await import('@venire/lab/report/index');
  await writeReport([log], report);
}
