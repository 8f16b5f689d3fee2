import {
  type Chapter,
  dotChart,
  type Exhibit,
  measure,
  parseLogged,
  type RunLog,
  rate,
  WILSON,
} from '@venire/report';
import { GUARANTEES } from '@venire/sim';
import { sum } from 'es-toolkit';
import type { z } from 'zod';
import { parametersSchema, seedSchema } from '../simulation/log.ts';

type Seed = z.infer<typeof seedSchema>;

function guarantees(seeds: Seed[]): Exhibit {
  const named = seeds.flatMap(({ violations }) => violations.map(({ guarantee }) => guarantee));
  const lines = [...new Set([...GUARANTEES, 'error', ...named])].map((name) => {
    const broken = seeds.filter(({ violations }) =>
      violations.some(({ guarantee }) => guarantee === name),
    ).length;
    return { row: name === 'error' ? '(no core throws)' : name, broken, at: rate(broken, seeds.length) };
  });
  return {
    title: 'Seeds that broke each guarantee',
    caption: 'Where none did, the interval shows how rare a breach these seeds could have missed.',
    method: `${WILSON}, over ${seeds.length} seeds.`,
    chart: dotChart(lines, { axis: 'Seeds that broke it, %', baseline: 0 }),
    rows: lines.flatMap(({ row, broken, at }) =>
      at ? { guarantee: row, seeds: broken, 'of all, %': at } : [],
    ),
  };
}

function captures(seeds: Seed[]): Exhibit {
  const total = (key: 'draws' | 'captured' | 'expected'): number => sum(seeds.map((seed) => seed[key]));
  const [draws, captured] = [total('draws'), total('captured')];
  const [at, chance] = [rate(captured, draws), measure('percent', { value: total('expected') / draws })];
  return {
    title: 'Draws in which colluders had every seat',
    caption: 'A fair draw gives them no more than chance does.',
    method: `${WILSON}, over ${draws} draws. It errs wide, since their chances differ.`,
    chart: dotChart([{ row: 'all seeds', series: 'measured', at, expected: chance?.value }], {
      axis: 'Draws, %',
      covers: [0],
      expectation: 'chance',
    }),
    rows: at ? [{ draws, captured, 'captured %': at, 'chance %': chance }] : [],
  };
}

export function simulationChapter(log: RunLog, where: string): Chapter {
  const { plant } = parseLogged(parametersSchema, log.parameters, `${where}, line 1`);
  const seeds = log.trials.map((trial) => parseLogged(seedSchema, trial, `${where}, seed ${trial.seed}`));
  const real = seeds.filter(({ realSignatures }) => realSignatures).length;
  return {
    title: 'The protocol under simulated faults',
    summary: `The protocol's own cores ran on ${seeds.length} seeds, and decided ${sum(seeds.map(({ decided }) => decided))} proposals. Each guarantee was checked on every seed.`,
    origins: [
      { part: 'Agents, judges and attackers', kind: 'program', detail: 'No model was asked.' },
      {
        part: 'Network, clock and disk',
        kind: 'program',
        detail: `Simulated. ${real} of the seeds had real signatures, and the rest stand-ins.`,
      },
    ],
    cautions: plant === undefined ? [] : [`The protocol was weakened on purpose, with the bug "${plant}".`],
    exhibits: [
      guarantees(seeds),
      captures(seeds),
      {
        title: 'Breaches',
        caption: `"venire lab simulate --replay SEED${plant === undefined ? '' : ` --plant ${plant}`}" traces one.`,
        method: 'Nothing is estimated here.',
        rows: seeds.flatMap(({ seed, violations }) =>
          violations.map((violation) => ({ seed, ...violation })),
        ),
      },
    ],
  };
}
