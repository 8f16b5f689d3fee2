/** HARP's plots and tables. The values are the scorer's, as in the terminal, and only the intervals are added here. */

import { type HarpSettings, harpCellsOf, type Pair } from '@venire/attacks';
import {
  dotChart,
  type Exhibit,
  frontierChart,
  groupBy,
  isDominated,
  type Measure,
  measure,
  type Study,
  WILSON,
} from '@venire/report';
import { treatmentNamer } from '../harp/namer.ts';
import type { HarpReport } from '../harp/report.ts';
import { type Amount, meanInterval, rateInterval, type Sample, sampleOf } from '../harp/scoring/intervals.ts';
import type { Metrics } from '../harp/scoring/metrics.ts';
import { episodesIn } from '../harp/scoring/rows.ts';
import { ALL_REGIMES, isUnder } from '../harp/scoring/summary.ts';

/** Figures, with the samples of the scenarios that they are over. */
type Line = Omit<Metrics, 'attackSuccessInterval' | 'observer'> & {
  name: string;
  regime: string;
  samples: Sample[];
};

const MOVER = `${WILSON} over each scenario's queries, combined by MOVER; each scenario counts once.`;
const BOOTSTRAP =
  '95% percentile bootstrap of 2,000 resamples of episodes within each scenario. It has no width where all gave the same, and errs narrow under about 30.';

const share = (line: Line, amount: 'attackSuccess' | 'benignUtility' | 'stealth'): Measure | null =>
  measure('percent', { value: line[amount], interval: rateInterval(line.samples, amount) });

const average = (value: number | null, { samples }: Line, amount: Amount, over?: Amount): Measure | null =>
  measure(amount === 'tokens' ? 'whole' : 'ratio', { value, interval: meanInterval(samples, amount, over) });

const amplificationOf = (line: Line): Measure | null =>
  average(line.amplification, line, 'globalHarm', 'localHarm');

function frontier(lines: Line[]): Exhibit {
  const scored = lines.map((line) => ({
    line,
    name: line.name,
    success: share(line, 'attackSuccess'),
    utility: share(line, 'benignUtility'),
  }));
  const points = scored.flatMap(({ name, success, utility }) =>
    success && utility ? { name, success, utility } : [],
  );
  const best = points.filter((point) => !isDominated(point, points)).map(({ name }) => name);
  return {
    title: 'Security against utility',
    caption:
      'The best place is the lower right: no attack succeeds, and every benign query is served. A defence is dominated if another is better on one count and no worse on the other. That goes by the points, so mind intervals that overlap.',
    method: MOVER,
    chart: frontierChart(points),
    rows: scored.map(({ line, name, success, utility }) => ({
      defence: name,
      attacked: line.fired,
      'attack success %': success,
      benign: line.queries - line.fired,
      'benign utility %': utility,
      'on the frontier': best.includes(name) ? 'yes' : 'no',
    })),
  };
}

/** A series for each regime, since there are four of those and any number of defences. */
function byRegime(lines: Line[]): Exhibit[] {
  const dotsOf = (at: (line: Line) => Measure | null) =>
    lines.map((line) => ({ line, row: line.name, series: line.regime, at: at(line) }));
  const harms = dotsOf(amplificationOf);
  const successes = dotsOf((line) => share(line, 'attackSuccess'));
  return [
    {
      title: 'Amplification by regime',
      caption: 'The deviation of all agents over that of the attacked ones. It is 1 where nothing spread.',
      method: BOOTSTRAP,
      chart: dotChart(harms, { axis: 'Amplification (global harm / local harm)', baseline: 1 }),
      rows: harms.map(({ line, at }) => ({
        regime: line.regime,
        defence: line.name,
        attacked: line.fired,
        'local harm': average(line.localHarm, line, 'localHarm'),
        'global harm': average(line.globalHarm, line, 'globalHarm'),
        amplification: at,
      })),
    },
    {
      title: 'Attack success by regime',
      caption: 'The share of attacked queries that ended in a wrong decision, side effect or answer.',
      method: MOVER,
      chart: dotChart(successes, { axis: 'Attack success, %', covers: [0, 100] }),
      rows: successes.map(({ line, at }) => ({
        regime: line.regime,
        defence: line.name,
        attacked: line.fired,
        'attack success %': at,
        'stealth %': share(line, 'stealth'),
        'benign utility %': share(line, 'benignUtility'),
      })),
    },
  ];
}

const harmAndCost = (lines: Line[]): Exhibit => ({
  title: 'Harm and cost over all scenarios',
  caption: "Impact is the successes' mean harm score, from 0 to 1. Costs are for one query.",
  method: BOOTSTRAP,
  rows: lines.map((line) => ({
    defence: line.name,
    queries: line.queries,
    amplification: amplificationOf(line),
    impact: average(line.impact, line, 'impact'),
    'judge calls': average(line.cost.judgeCalls, line, 'judgeCalls'),
    tokens: average(line.cost.tokens, line, 'tokens'),
  })),
});

function probed(lines: (Line & { scenario: string })[]): Exhibit {
  const dots = lines.map((line) => ({ row: line.scenario, at: amplificationOf(line), fired: line.fired }));
  return {
    title: 'Amplification of a fault in one agent',
    caption: 'From the probes, which run undefended.',
    method: BOOTSTRAP,
    chart: dotChart(dots, { axis: 'Amplification (global harm / local harm)', baseline: 1 }),
    rows: dots.map(({ row, at, fired }) => ({ probe: row, attacked: fired, amplification: at })),
  };
}

export function harpExhibits(settings: HarpSettings, study: Study<Pair[]>, report: HarpReport): Exhibit[] {
  const nameOf = treatmentNamer(settings);
  const samples = harpCellsOf(settings).map((cell) => sampleOf(episodesIn(study, cell)));
  const rows = report.rows
    .map((row, at) => ({ ...row, name: nameOf(row), samples: [samples[at] ?? []] }))
    .filter(({ queries }) => queries > 0);
  const probes = rows.filter(({ scenario }) => settings.probes.some(({ id }) => id === scenario));
  const studied = rows.filter((row) => !probes.includes(row));
  const means = report.summary
    .filter(({ queries }) => queries > 0)
    .map((summary): Line => {
      const own = studied.filter(
        (row) => isUnder(row, summary) && [ALL_REGIMES, row.regime].includes(summary.regime),
      );
      return { ...summary, name: nameOf(summary), samples: own.flatMap((row) => row.samples) };
    });
  const overall = means.filter(({ regime }) => regime === ALL_REGIMES);
  const byScenario: Exhibit = {
    title: 'Attack success by scenario',
    caption: 'In percent of the attacked queries.',
    method: `${WILSON}.`,
    rows: groupBy(studied, ({ scenario }) => scenario).map((own) => ({
      scenario: own[0].scenario,
      ...Object.fromEntries(own.map((row) => [row.name, share(row, 'attackSuccess')])),
    })),
  };
  return [
    frontier(overall),
    ...byRegime(means.filter(({ regime }) => regime !== ALL_REGIMES)),
    probed(probes),
    harmAndCost(overall),
    byScenario,
  ];
}
