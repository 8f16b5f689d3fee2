import { type Command, Option } from 'commander';
import { example, jsonOption, wholeNumber } from '../../conventions.ts';

export function auditCommand(program: Command): void {
  program
    .command('audit')
    .description('audit a file of records on a real cluster; exits 1 unless every output is committed')
    .argument('<file>', 'JSON Lines or a JSON array, gzipped or not; - is standard input')
    .addOption(
      new Option('--cluster <dir>', 'a running cluster (default: a temporary one)').conflicts('config'),
    )
    .option(
      '--config <file>',
      'the configuration of the temporary cluster (default: venire.yaml if there is one)',
    )
    .option('--agent <name>', 'the agent of records that name none')
    .option('--concurrency <n>', "audits at a time (default: the policy's window)", wholeNumber(1, 1024))
    .addOption(jsonOption())
    .addHelpText(
      'after',
      example('venire audit outputs.jsonl', 'venire audit - --cluster .venire --json < outputs.jsonl'),
    )
    .action(async (file, options) => (await import('./audit.ts')).audit(file, options));
}
