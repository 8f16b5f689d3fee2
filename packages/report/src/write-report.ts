/** Run logs as one HTML file that needs no script and no other file. */
import { nameOfFile } from '@venire/files';
import type { Chapter } from './chapter.ts';
import { checkReportPath, saveReport } from './file.ts';
import { otherChapter } from './other-chapter.ts';
import { pageOf, type RunSection } from './page/page.ts';
import { type RunLog, readRunLog } from './run-log/reader.ts';

/** By experiment, the function that draws its log. `where` names the log in error messages. */
export type Chapters = Record<string, (log: RunLog, where: string) => Chapter>;

export async function writeReport(paths: string[], out: string, chapters: Chapters): Promise<RunSection[]> {
  checkReportPath(out);
  const runs: RunSection[] = [];
  // One at a time, since a log may fill much of the memory.
  for (const path of paths) {
    const log = await readRunLog(path);
    const { experiment, startedAt, endedAt, parameters } = log;
    const draw = new Map(Object.entries(chapters)).get(experiment) ?? otherChapter;
    runs.push({ ...draw(log, nameOfFile(path)), path, experiment, startedAt, endedAt, parameters });
  }
  saveReport(out, pageOf(runs));
  return runs;
}
