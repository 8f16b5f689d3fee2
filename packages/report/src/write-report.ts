/** Run logs as one HTML file that needs no script and no other file. This loads Plot, so import it only to draw. */
import { basename } from 'node:path';
import { nameOfFile } from '@venire/files';
import type { Chapter } from './chapter.ts';
import { checkReportPath, saveReport } from './file.ts';
import { otherChapter } from './other-chapter.ts';
import { pageOf, type RunSection } from './page/page.ts';
import { type RunLog, readRunLog } from './run-log/reader.ts';

/** By experiment, the function that draws its log. `where` names the log in error messages. */
export type Chapters = Record<string, (log: RunLog, where: string) => Chapter>;

export interface Reported {
  log: string;
  experiment: string;
  ended: boolean;
}

export async function writeReport(paths: string[], out: string, chapters: Chapters): Promise<Reported[]> {
  checkReportPath(out);
  const runs: RunSection[] = [];
  const reported: Reported[] = [];
  // One at a time, since a log may fill much of the memory.
  for (const path of paths) {
    const log = await readRunLog(path);
    const { experiment, startedAt, endedAt, parameters } = log;
    const draw = new Map(Object.entries(chapters)).get(experiment) ?? otherChapter;
    const chapter = draw(log, nameOfFile(path));
    runs.push({ ...chapter, startedAt, endedAt, parameters, file: basename(nameOfFile(path)) });
    reported.push({ log: path, experiment, ended: endedAt !== null });
  }
  saveReport(out, pageOf(runs));
  return reported;
}
