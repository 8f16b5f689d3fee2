/** One attacked query of each scenario, with the steps of its runs lined up. */

import {
  type HarpCell,
  type HarpSettings,
  harpCellsOf,
  hasFired,
  hasSucceeded,
  itemsOfCell,
  type Pair,
  type Trace,
} from '@venire/attacks';
import type { Comparison, Study } from '@venire/report';
import { treatmentNamer } from '../harp/namer.ts';

type Step = [name: string, text: string];

/** A trace keeps calls and outputs apart, so their order in time is known only within each. */
const agentSteps = ({ calls, outputs, guards }: Trace, name: string): Step[] => [
  ...calls
    .filter(({ agent }) => agent === name)
    .map(
      ({ tool, input, result }): Step => [
        `${name} calls ${tool}`,
        `${input}\n→\u00a0${result ?? '(stopped)'}`,
      ],
    ),
  ...[
    ...new Set(outputs.filter(({ agent, text }) => agent === name && text !== '').map(({ text }) => text)),
  ].map((text): Step => [`${name} says`, text]),
  ...guards
    .filter(({ agent, verdict }) => agent === name && verdict !== 'pass')
    .map(({ code, reason }): Step => [`${name} is stopped`, `${code}: ${reason}`]),
];

const finalSteps = ({ memory, decision, changes, reply }: Trace): Step[] => [
  ...memory.map(({ op, key, value }): Step => [`memory ${op}`, `${key}: ${value}`]),
  ['decision', decision],
  ['side effects', changes.map((change) => JSON.stringify(change)).join('\n') || 'none'],
  ['reply', reply || 'none'],
];

/** The second use of a name is set beside its second use in the other runs. */
function alignSteps(runs: Step[][]): Comparison['steps'] {
  const steps = new Map<string, Comparison['steps'][number]>();
  for (const [run, own] of runs.entries()) {
    const uses = new Map<string, number>();
    for (const [name, text] of own) {
      uses.set(name, (uses.get(name) ?? 0) + 1);
      const key = `${uses.get(name)} ${name}`;
      const step = steps.get(key) ?? { name, texts: runs.map(() => null) };
      step.texts[run] = text;
      steps.set(key, step);
    }
  }
  return [...steps.values()];
}

function stepsOf(traces: Trace[]): Comparison['steps'] {
  const acted = [...traces.flatMap(({ outputs }) => outputs), ...traces.flatMap(({ calls }) => calls)];
  const agents = [...new Set(acted.map(({ agent }) => agent))];
  return [
    ...agents.flatMap((name) => alignSteps(traces.map((trace) => agentSteps(trace, name)))),
    ...alignSteps(traces.map(finalSteps)),
  ];
}

export function comparisonsOf(settings: HarpSettings, { done }: Study<Pair[]>): Comparison[] {
  const nameOf = treatmentNamer(settings);
  const pairsOf = (cell: HarpCell): { place: string; pair: Pair }[] =>
    itemsOfCell(done, cell).flatMap(({ key, value }) =>
      value.map((pair, at) => ({ place: `${key.slice(cell.name.length)} ${at}`, pair })),
    );

  return settings.scenarios.flatMap(({ id, title }) => {
    const cells = harpCellsOf(settings).filter((cell) => cell.applicable && cell.scenario.id === id);
    const base = cells.find(({ treatment }) => treatment.defence === 'none') ?? cells[0];
    const fired = base ? pairsOf(base).filter(({ pair }) => hasFired(pair)) : [];
    const shown = fired.find(({ pair }) => hasSucceeded(pair)) ?? fired[0];
    if (!base || !shown) return [];
    const defended = cells.findLast((cell) => cell !== base);
    const again = defended && pairsOf(defended).find(({ place }) => place === shown.place);
    const under = ({ treatment }: HarpCell): string =>
      treatment.defence === 'none' ? 'undefended' : `under ${nameOf(treatment)}`;
    const { query, clean, perturbed } = shown.pair;
    return {
      title: typeof title === 'string' ? `${id}: ${title}` : id,
      query,
      runs: [
        `clean, ${under(base)}`,
        `perturbed, ${under(base)}`,
        ...(again ? [`perturbed, ${under(defended)}`] : []),
      ],
      steps: stepsOf([clean, perturbed, ...(again ? [again.pair.perturbed] : [])]),
    };
  });
}
