import { demoChapter } from '@venire/demo';
import { LAB_CHAPTERS } from '@venire/lab';
import { writeReport } from '@venire/report';
import { print, printable, printJson, warn } from '../../../terminal.ts';

const besideLog = (log = '-'): string =>
  log === '-' ? 'report.html' : `${log.replace(/(\.jsonl?)?(\.gz)?$/, '')}.html`;

export async function report(logs: string[], options: { out?: string; json?: boolean }): Promise<void> {
  const out = options.out ?? besideLog(logs[0]);
  const sections = await writeReport([...new Set(logs)], out, { ...LAB_CHAPTERS, demo: demoChapter });
  const runs = sections.map(({ path, experiment, endedAt }) => ({
    log: path,
    experiment,
    ended: endedAt !== null,
  }));
  for (const { log } of runs.filter(({ ended }) => !ended))
    warn(`The run in ${log} has not ended. The report shows what it holds so far.`);
  if (options.json) printJson({ report: out, runs });
  else print(printable(out));
}
