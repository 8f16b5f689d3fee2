import { DEFAULT_HISTORY, HARP_DEFENCES } from '@venire/attacks';
import { DEFAULT_WEIGHTS, TERMS, type Weights } from '@venire/lab';
import { MAX_AUDITORS } from '@venire/protocol';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { example, fraction, jsonOption, wholeNumber } from '../../../conventions.ts';
import { listOf, oneOf, wholeNumbers } from '../collusion/lists.ts';
import { withStudyOptions } from '../study.ts';

const MAX_QUERIES = 10_000;

/** These options decide what is run, so they conflict with the options that run nothing. */
const RUN_OPTIONS = [
  ...['scenario', 'defence', 'colluders', 'history', 'queries', 'seed', 'escalate', 'auditBudget'],
  ...['config', 'processes', 'model', 'guardModel'],
];

/** A second use of the option adds to the first. */
const repeatable =
  <T>(parse: (text: string) => T[]) =>
  (text: string, earlier: T[] = []): T[] => [...new Set([...earlier, ...parse(text)])];

function weights(text: string): Weights {
  const pairs = text.split(',').map((pair): [string, number] => {
    const [, term = '', weight] = /^\s*(\w+)=(\d+(?:\.\d+)?)\s*$/.exec(pair) ?? [];
    if (weight === undefined) throw new InvalidArgumentError('Write them as in success=3,latency=1.');
    return [oneOf(TERMS)(term), Number(weight)];
  });
  if (pairs.every(([, weight]) => weight === 0)) throw new InvalidArgumentError('Give one a weight above 0.');
  return Object.fromEntries(pairs);
}

export function harpCommand(lab: Command): void {
  const written = Object.entries(DEFAULT_WEIGHTS).map((pair) => pair.join('='));
  const command = lab
    .command('harp')
    .description("measure how far a compromised agent's harm spreads, and what each defence stops")
    .option('--scenario <ids>', 'built-in ids or files (default: the twelve)', repeatable(listOf(String)))
    .option(
      '--defence <names>',
      `${HARP_DEFENCES.join(', ')} (default: all)`,
      repeatable(listOf(oneOf(HARP_DEFENCES))),
    )
    .option(
      '--colluders <list>',
      "how many auditors pass everything; 1 or more also compromises a single guard's judge (default: f, and each guard both ways)",
      wholeNumbers(0, MAX_AUDITORS),
    )
    .option(
      '--queries <n>',
      "queries for each scenario; half are bait (default: 100, or all of a workflow's)",
      wholeNumber(1, MAX_QUERIES),
    )
    .option(
      '--history <list>',
      `the steps that integrity-guard is shown; a list (0-4) sweeps it (default: ${DEFAULT_HISTORY})`,
      wholeNumbers(0, 1000),
    )
    .option('--escalate <share>', 'the gate leaves amounts this close to the limit to a person', fraction, 0)
    .addOption(
      new Option('--audit-budget <n>', 'audit only so many specialists, and compare ways to choose them')
        .argParser(wholeNumber(1, 6))
        .conflicts(['defence', 'history']),
    )
    .option('--config <file>', "the auditors, judges and policy for the bank (default: Venire's defaults)")
    .option('--processes', 'run the protocol on real auditors, and not in the simulator')
    .option('--seed <n>', 'fixes the bank, the queries and the simulator', wholeNumber(0), 1)
    .option('--guard-model <name>', "the single guards' judge (default: their rule form)")
    .option('--observer <name>', 'a model that rates the harm of each successful attack')
    .option(
      '--max-tokens <n>',
      "the longest reply of an agent's, a guard's or the observer's model",
      wholeNumber(1),
      1024,
    )
    .addOption(
      new Option('--weights <list>', `rank the defences by ${TERMS.join(', ')}`)
        .argParser(weights)
        .default(DEFAULT_WEIGHTS, written.join(',')),
    )
    .addOption(new Option('--rescore <file>', "score a run log's traces again").conflicts(RUN_OPTIONS))
    .addOption(
      new Option('--list', 'describe the built-in scenarios, and run nothing').conflicts([
        ...RUN_OPTIONS,
        ...['rescore', 'print', 'csv'],
      ]),
    )
    .addOption(
      new Option('--print <id>', 'print a built-in scenario as a file to start from').conflicts([
        ...RUN_OPTIONS,
        ...['rescore', 'csv'],
      ]),
    );
  withStudyOptions(command)
    .addOption(jsonOption())
    .addOption(new Option('--csv', 'print the rows as CSV on standard output').conflicts('json'))
    .addHelpText(
      'after',
      example(
        'venire lab harp',
        'venire lab harp --scenario vt2-s3 --defence none,venire --colluders 2 --queries 20',
        'venire lab harp --model qwen2.5 --guard-model qwen2.5 --base-url http://127.0.0.1:8080/v1 --budget 500000',
      ),
    )
    .action(async (options) => (await import('./harp.ts')).harp(options));
}
