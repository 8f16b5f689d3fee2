import { readRunLog, toCsv } from '@venire/report';
import { printJson, warn, write } from '../../../terminal.ts';

export async function exportRun(file: string, options: { csv?: boolean; trials?: boolean }): Promise<void> {
  const { trials, ...log } = await readRunLog(file);
  if (log.endedAt === null) warn(`The run in ${file} has not ended. This is what it holds so far.`);
  if (options.csv) write(toCsv(options.trials ? trials : log.results));
  else printJson(options.trials ? { ...log, trials } : log);
}
