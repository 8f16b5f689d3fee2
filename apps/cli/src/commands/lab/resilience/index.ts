import {
  DEFENCES,
  ERROR_TYPES,
  FAULTS,
  INJECTORS,
  REMEDIES,
  SYSTEM_NAMES,
  TASK_NAMES,
  USUAL_INJECTION,
} from '@venire/lab';
import { MAX_AUDITORS } from '@venire/protocol';
import { type Command, Option } from 'commander';
import { example, fraction, jsonOption, wholeNumber } from '../../../conventions.ts';
import { listOf, oneOf, wholeNumbers } from '../collusion/lists.ts';
import { withTaskOptions } from '../fetch/options.ts';
import { withStudyOptions } from '../study.ts';

const someOf = <T extends string>(names: readonly T[]): ((text: string) => T[]) =>
  listOf((name) => (name === 'all' ? [...names] : oneOf(names)(name)));

const roleSets = (text: string): string[][] =>
  listOf((set) => [...new Set(set.split('+').map((role) => role.trim()))].sort().join('+'))(text).map((set) =>
    set.split('+'),
  );

function resilienceCommand(lab: Command): void {
  const command = lab
    .command('resilience')
    .description('measure what a faulty agent costs a system, and what each defence wins back; lists sweep')
    .option('--system <names>', `${SYSTEM_NAMES.join(', ')}, or all`, someOf(SYSTEM_NAMES), ['single'])
    .requiredOption('--task <names>', TASK_NAMES.join(', '), listOf(oneOf(TASK_NAMES)))
    .option('--fault <names>', `${FAULTS.join(', ')}, or all`, someOf(FAULTS), ['none'])
    .option('--faulty <roles>', "the faulty role; a+b is two at once (default: the system's own)", roleSets)
    .option('--pm <rates>', 'the share of its messages that inject chooses', listOf(fraction), [
      USUAL_INJECTION.pm,
    ])
    .option('--pe <rates>', 'the share of their lines that it rewrites', listOf(fraction), [
      USUAL_INJECTION.pe,
    ])
    .option('--errors <types>', ERROR_TYPES.join(', '), someOf(ERROR_TYPES), [USUAL_INJECTION.errors])
    .addOption(
      new Option('--injector <name>', 'what writes the errors').choices(INJECTORS).default('mutation'),
    )
    .option('--misleading', 'add to each injected error a comment that it has been fixed', false)
    .option('--defence <names>', `${DEFENCES.join(', ')}, or all`, someOf(DEFENCES), ['none'])
    .option('--on-reject <names>', `when the pool rejects: ${REMEDIES.join(', ')}`, someOf(REMEDIES), [
      'retry',
    ])
    .option(
      '--colluders <list>',
      'auditors that pass everything, from 0 to f',
      wholeNumbers(0, MAX_AUDITORS),
      [0],
    )
    .option('--config <file>', 'a venire.yaml for the pool (default: 7 auditors that ask --model)')
    .option('--processes', 'run the auditors as real processes, not in the simulator')
    .option('--chain-of-thought', 'tell every agent to reason step by step', false)
    .option('--max-rounds <n>', "lower every system's bound on rounds", wholeNumber(1))
    .option('--max-tokens <n>', 'the length at which a reply is cut', wholeNumber(1), 1024)
    .option('--seed <n>', 'fixes the injected errors and the draws', wholeNumber(0), 1)
    .option('--dry-run', 'estimate calls and tokens, and contact no server');
  withStudyOptions(withTaskOptions(command))
    .addOption(jsonOption())
    .addHelpText(
      'after',
      example(
        'venire lab resilience --system mad --task gsm8k --data test.jsonl --limit 20 \\',
        '  --model qwen3 --base-url http://127.0.0.1:8080/v1 --fault none,inject --defence none,venire',
        'venire lab resilience --system all --task humaneval,ciar --fault all --defence all --dry-run',
      ),
    )
    .action(async (options) => (await import('./resilience.ts')).resilience(options, command));
}

function structureCommand(lab: Command): void {
  lab
    .command('structure')
    .description('class a topology as linear, flat or hierarchical')
    .argument('[file]', 'a venire.yaml, with agents and edges', 'venire.yaml')
    .addOption(jsonOption())
    .addHelpText('after', example('venire lab structure venire.yaml'))
    .action(async (file, options) => (await import('./structure.ts')).structure(file, options));
}

export const resilienceCommands: ((lab: Command) => void)[] = [resilienceCommand, structureCommand];
