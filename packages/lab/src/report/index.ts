/** Run logs as one HTML file that needs no script and no other file. This loads Plot, so import it only to draw. */
import { basename } from 'node:path';
import { nameOfFile } from '@venire/files';
import { type RunLog, readRunLog } from '../run-log/reader.ts';
import type { Chapter } from './chapter.ts';
import { collusionChapter } from './chapters/collusion.ts';
import { demoChapter } from './chapters/demo.ts';
import { harpChapter } from './chapters/harp.ts';
import { otherChapter } from './chapters/other.ts';
import { resilienceChapter } from './chapters/resilience.ts';
import { simulationChapter } from './chapters/simulation.ts';
import { demandRoomForReport, saveReport } from './file.ts';
import { pageOf, type Run } from './page/page.ts';

const CHAPTERS = new Map<string, (log: RunLog, where: string) => Chapter>([
  ['collusion', collusionChapter],
  ['harp', harpChapter],
  ['resilience', resilienceChapter],
  ['simulate', simulationChapter],
  ['demo', demoChapter],
]);

export interface Reported {
  log: string;
  experiment: string;
  ended: boolean;
}

export async function writeReport(paths: string[], out: string): Promise<Reported[]> {
  demandRoomForReport(out);
  const runs: Run[] = [];
  const reported: Reported[] = [];
  // One at a time, since a log may fill much of the memory.
  for (const path of paths) {
    const log = await readRunLog(path);
    const { experiment, startedAt, endedAt, parameters } = log;
    const chapter = (CHAPTERS.get(experiment) ?? otherChapter)(log, nameOfFile(path));
    runs.push({ ...chapter, startedAt, endedAt, parameters, file: basename(nameOfFile(path)) });
    reported.push({ log: path, experiment, ended: endedAt !== null });
  }
  saveReport(out, pageOf(runs));
  return reported;
}
