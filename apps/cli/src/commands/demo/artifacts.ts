/** What the demo leaves behind: its certificates, its run log and its report. */

import { accessSync, constants, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { COLLUDERS, type DemoRun, demoChapter } from '@venire/demo';
import { makePrivate, makePrivateDir } from '@venire/files';
import { InputError, messageOf } from '@venire/protocol';
import { checkReportPath, RunLogWriter, readRunLog, writeReport } from '@venire/report';
import { warn } from '../../terminal.ts';

export type Artifacts = Record<'roster' | 'ledger' | 'log' | 'report', string>;

const DEFAULT_FOLDER = '.venire-demo';
const EXPERIMENT = 'demo';

const unwritable = (place: string, error: unknown): InputError =>
  new InputError(`Cannot write to ${place} (${messageOf(error)}). Name another folder with --out.`);

function writableFolder(out: string | undefined): string {
  const folder = out ?? DEFAULT_FOLDER;
  try {
    makePrivateDir(folder);
    accessSync(folder, constants.W_OK);
    if (out === undefined) makePrivate(folder);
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

/** Checks the folder before the demo runs, so that no run is wasted. An earlier demo's files are replaced. */
export async function placeArtifacts(out: string | undefined): Promise<Artifacts> {
  const folder = writableFolder(out);
  const [log, report] = [join(folder, 'run.jsonl'), join(folder, 'report.html')];
  if (existsSync(join(folder, 'peers')))
    throw new InputError(`${folder} holds a cluster. Name another folder with --out.`);
  if (existsSync(log) && (await readRunLog(log).catch(() => {}))?.experiment !== EXPERIMENT)
    throw new InputError(`${log} is not the log of a demo. Move it, or name another folder with --out.`);
  checkReportPath(report);
  return { roster: join(folder, 'roster.json'), ledger: join(folder, 'ledger.jsonl'), log, report };
}

export function saveCertificates({ cluster, ledger }: DemoRun, files: Artifacts): void {
  try {
    writeFileSync(files.roster, readFileSync(join(cluster.dir, 'roster.json')));
    writeFileSync(files.ledger, ledger.map((row) => `${JSON.stringify(row)}\n`).join(''));
  } catch (error) {
    throw unwritable(files.ledger, error);
  }
}

/** Replaces an earlier demo's log. */
export function openLog({ log: path }: Artifacts, model: string | undefined): RunLogWriter {
  try {
    rmSync(path, { force: true });
  } catch (error) {
    throw unwritable(path, error);
  }
  return new RunLogWriter(path, EXPERIMENT, { model, colluders: COLLUDERS });
}

export async function saveReport({ log, report }: Artifacts): Promise<void> {
  await writeReport([log], report, { demo: demoChapter });
}
