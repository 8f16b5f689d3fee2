import { loadConfig } from '@venire/config';
import {
  DEFAULT_INJECTION,
  DEFENCES,
  ERROR_TYPES,
  FAULTS,
  INJECTORS,
  ON_REJECT,
  SYSTEM_NAMES,
  structureOf,
  TASK_NAMES,
} from '@venire/lab';
import { MAX_AUDITORS } from '@venire/protocol';
import { type Command, Option } from 'commander';
import { example, fraction, jsonOption, wholeNumber } from '../../../conventions.ts';
import { print, printJson } from '../../../terminal.ts';
import { listOf, oneOf, wholeNumbers } from '../collusion/lists.ts';
import { withStudyOptions } from '../study.ts';
import { runResilience } from './resilience.ts';

const someOf = <T extends string>(names: readonly T[]): ((text: string) => T[]) =>
  listOf((name) => (name === 'all' ? [...names] : oneOf(names)(name)));

const { pm, pe, errors } = DEFAULT_INJECTION;

const roleSets = (text: string): string[][] =>
  listOf((set) => [...new Set(set.split('+').map((role) => role.trim()))].sort().join('+'))(text).map((set) =>
    set.split('+'),
  );

function resilienceCommand(lab: Command): void {
  const command = lab
    .command('resilience')
    .description('measure what a faulty agent costs a system, and how much each defence recovers')
    .option('--system <names>', `${SYSTEM_NAMES.join(', ')}, or all`, someOf(SYSTEM_NAMES), ['single'])
    .requiredOption('--task <names>', TASK_NAMES.join(', '), listOf(oneOf(TASK_NAMES)))
    .option('--fault <names>', `${FAULTS.join(', ')}, or all`, someOf(FAULTS), ['none'])
    .option('--faulty <roles>', "the faulty role; a+b is two at once (default: the system's own)", roleSets)
    .option('--pm <rates>', 'the share of faulty messages that inject chooses', listOf(fraction), [pm])
    .option('--pe <rates>', 'the share of lines that inject rewrites', listOf(fraction), [pe])
    .option('--errors <types>', ERROR_TYPES.join(', '), someOf(ERROR_TYPES), [errors])
    .addOption(
      new Option('--injector <name>', 'what writes the errors').choices(INJECTORS).default('mutation'),
    )
    .option('--misleading', 'add to each injected error a comment that it has been fixed', false)
    .option('--defence <names>', `${DEFENCES.join(', ')}, or all`, someOf(DEFENCES), ['none'])
    .option('--on-reject <names>', `when the pool rejects: ${ON_REJECT.join(', ')}`, someOf(ON_REJECT), [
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
    .option('--dry-run', 'estimate calls and tokens, and contact no server')
    .option('--data <path>', 'the task\'s file or folder (default: where "venire lab fetch" put it)')
    .option('--limit <n>', 'use only the first n items', wholeNumber(1))
    .option('--scorer <module>', 'a module that scores in place of chrF')
    .option('--unsafe-no-sandbox', 'run model-written code with your own rights, files and network');
  withStudyOptions(command)
    .addOption(jsonOption())
    .addHelpText(
      'after',
      example(
        'venire lab resilience --system mad --task gsm8k --data test.jsonl --limit 20 \\',
        '  --model qwen3 --base-url http://127.0.0.1:8080/v1 --fault none,inject --defence none,venire',
        'venire lab resilience --system all --task humaneval,ciar --fault all --defence all --dry-run',
      ),
    )
    .action(runResilience);
}

function printStructure(file: string, { json }: { json?: boolean }): void {
  const { agents, edges } = loadConfig(file);
  const names = agents.map(({ name }) => name);
  const structure = structureOf(names, edges);
  if (json) printJson({ structure });
  else print(structure);
}

function structureCommand(lab: Command): void {
  lab
    .command('structure')
    .description('classify a topology as linear, flat or hierarchical')
    .argument('[file]', 'a venire.yaml, with agents and edges', 'venire.yaml')
    .addOption(jsonOption())
    .addHelpText('after', example('venire lab structure venire.yaml'))
    .action(printStructure);
}

export const resilienceCommands: ((lab: Command) => void)[] = [resilienceCommand, structureCommand];
