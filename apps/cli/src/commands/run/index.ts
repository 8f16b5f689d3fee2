import type { Command } from 'commander';
import { example, jsonOption } from '../../conventions.ts';

export function runCommands(program: Command): void {
  program
    .command('run')
    .description('run a declared workflow, each agent a peer; exits 1 if an output is stopped or revoked')
    .argument('<file>', 'the workflow, in YAML')
    .requiredOption('--input <text>', 'the task')
    .option(
      '--cluster <dir>',
      'a cluster that keeps the certificates, made if need be (default: a temporary one)',
    )
    .addOption(jsonOption())
    .addHelpText(
      'after',
      example(
        'venire run workflow.yaml --input "Order O-1042 came broken. Please refund it."',
        'venire run workflow.yaml --input "Where is order O-1043?" --cluster .venire-shop --json',
      ),
    )
    .action(async (file, options) => (await import('./run.ts')).run(file, options));

  program
    .command('run-agent <home> <file> <run>', { hidden: true })
    .action(async (home, file, run) => (await import('./agent.ts')).runAgent(home, file, run));
}
