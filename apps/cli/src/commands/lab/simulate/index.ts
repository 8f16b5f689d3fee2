import { type Command, Option } from 'commander';
import { example, jsonOption, wholeNumber } from '../../../conventions.ts';

const MAX_SEED = 2 ** 40;

function simulateCommand(lab: Command): void {
  lab
    .command('simulate')
    .description('run the real core on a seeded network, clock and disk; exits 1 if a guarantee is broken')
    .option('--seeds <n>', 'how many seeds to run', wholeNumber(1, MAX_SEED), 500)
    .option('--from <seed>', 'the first seed', wholeNumber(0, MAX_SEED), 1)
    .addOption(
      new Option('--replay <seed>', 'run one seed, and trace it on standard error')
        .argParser(wholeNumber(0, MAX_SEED))
        .conflicts(['seeds', 'from']),
    )
    .option('--plant <bug>', 'weaken the protocol on purpose, to see the checkers fail')
    .option('--bail', 'stop at the first seed that breaks a guarantee')
    .option('--log <file>', 'write a run log, for "venire lab report"')
    .option('--list', 'list the bugs that can be planted, and what compromised peers do')
    .addOption(jsonOption())
    .addHelpText(
      'after',
      example(
        'venire lab simulate --seeds 500',
        'venire lab simulate --seeds 20 --plant small-quorum',
        'venire lab simulate --replay 7',
      ),
    )
    .action(async (options) => (await import('./simulate.ts')).runSimulation(options));
}

export const simulateCommands: ((lab: Command) => void)[] = [simulateCommand];
