import type { Command } from 'commander';
import { example, jsonOption } from '../../../conventions.ts';

export function reportCommand(lab: Command): void {
  lab
    .command('report')
    .description('turn run logs into one HTML file, with plots and their SVG and CSV downloads')
    .argument('<logs...>', 'run logs, gzipped or not; - is standard input')
    .option(
      '--out <file>',
      "the report; only a report is overwritten (default: the first log's name, as .html)",
    )
    .addOption(jsonOption())
    .addHelpText(
      'after',
      example('venire lab report run.jsonl', 'venire lab report .venire/runs/*.jsonl --out all.html'),
    )
    .action(async (logs, options) => (await import('./report.ts')).report(logs, options));
}
