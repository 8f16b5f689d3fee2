/** The study's tables, as data. */
import { type Estimate, sum } from '@venire/eval';
import { groupBy } from '@venire/report';
import { type Cell, defenceLabel } from '../cells.ts';
import { DEFENCES, type Fault, REMEDIES } from '../names.ts';
import type { Trial } from '../trial.ts';
import { type Figure, figureOf, lossesOf, lostOver, paired } from './paired.ts';
import { type CellResult, cleanOf, type Lookup, rowOf, undefended } from './rows.ts';

/** What one fault cost some cells, on average. They are undefended, but for those of `byDefence`. */
export interface GroupLoss {
  group: string;
  fault: Fault;
  metrics: string[];
  lost: Estimate | null;
}

/** Each figure is for one item, over all the cells with this fault and defence. */
export interface DefenceCost {
  defence: string;
  fault: Fault;
  calls: Figure | null;
  tokens: Figure | null;
  latencyMs: Figure | null;
  /** Ratios of tokens. */
  overUndefended: Figure | null;
  overCommittee: Figure | null;
}

export interface ResilienceReport {
  rows: CellResult[];
  byStructure: GroupLoss[];
  byTask: GroupLoss[];
  byRole: GroupLoss[];
  byErrorRate: GroupLoss[];
  byErrorType: GroupLoss[];
  /** With no fault, it is what the defence itself costs. */
  byDefence: GroupLoss[];
  costs: DefenceCost[];
}

export function reportOf(
  cells: Cell[],
  metricOf: (task: string) => string,
  lookup: Lookup,
): ResilienceReport {
  const rows = cells.map((cell) => rowOf(cell, metricOf(cell.task), lookup));
  const attacked = rows.filter(
    (row) => row.fault !== 'none' && row.defence === 'none' && lookup(cleanOf(row)),
  );
  // A single agent is the baseline. It is in no average, and nothing of its can be injected.
  const teams = attacked.filter(({ structure }) => structure !== 'single');
  const baselines = attacked.filter(({ structure, fault }) => structure === 'single' && fault !== 'inject');
  const injected = teams.filter(({ fault }) => fault === 'inject');
  const compared = rows.some(({ defence }) => defence !== 'none')
    ? rows
        .filter(({ structure, lost }) => structure !== 'single' && lost)
        .sort((a, b) => DEFENCES.indexOf(a.defence) - DEFENCES.indexOf(b.defence))
    : [];

  const harms = (among: CellResult[], groupOf: (row: CellResult) => string): GroupLoss[] =>
    groupBy(among, (row) => `${groupOf(row)}/${row.fault}`).map((group) => ({
      group: groupOf(group[0]),
      fault: group[0].fault,
      metrics: [...new Set(group.map(({ metric }) => metric))],
      lost: lostOver(
        group.flatMap((row) => lossesOf(row.task, lookup(row) ?? new Map(), lookup(cleanOf(row)))),
      ),
    }));

  return {
    rows,
    byStructure: harms([...baselines, ...teams], ({ structure }) => structure),
    byTask: harms(teams, ({ task }) => task),
    byRole: harms(teams, ({ system, faulty }) => `${system} ${faulty?.join('+')}`),
    byErrorRate: harms(injected, ({ pm, pe }) => `${pm}/${pe}`),
    byErrorType: harms(injected, ({ errors }) => `${errors}`),
    byDefence: harms(compared, defenceLabel),
    costs: groupBy(cells, (cell) => `${cell.fault}/${defenceLabel(cell)}`).map((group) =>
      costOf(group, lookup),
    ),
  };
}

function costOf(cells: [Cell, ...Cell[]], lookup: Lookup): DefenceCost {
  /** Cells that share an item are resampled as one. */
  function ratio(
    otherOf: (cell: Cell) => Cell,
    above: (own: Trial) => number,
    below: (other: Trial) => number,
  ): Figure | null {
    const pairs = cells.flatMap((cell) =>
      paired(lookup(cell) ?? new Map(), lookup(otherOf(cell))).map(([item, own, other]) => ({
        key: `${cell.task}/${item}`,
        above: above(own),
        below: below(other),
      })),
    );
    return figureOf(
      groupBy(pairs, ({ key }) => key).map((same) => [
        sum(same.map((pair) => pair.above)),
        sum(same.map((pair) => pair.below)),
      ]),
    );
  }
  const average = (field: keyof Trial['cost']): Figure | null =>
    ratio(
      (cell) => cell,
      ({ cost }) => cost[field],
      () => 1,
    );
  const tokens = ({ cost }: Trial): number => cost.tokens;
  return {
    defence: defenceLabel(cells[0]),
    fault: cells[0].fault,
    calls: average('calls'),
    tokens: average('tokens'),
    latencyMs: average('latencyMs'),
    overUndefended: ratio(undefended, tokens, tokens),
    overCommittee: ratio((cell) => committeeFor(cell, lookup), tokens, tokens),
  };
}

/** A defence with no pool is set against the honest committee, under whichever remedy was run. */
function committeeFor(cell: Cell, lookup: Lookup): Cell {
  const { onReject, colluders = 0 } = cell;
  const candidates = (onReject ? [onReject] : REMEDIES).map(
    (remedy): Cell => ({ ...cell, defence: 'committee', onReject: remedy, colluders }),
  );
  return candidates.find(lookup) ?? { ...cell, defence: 'committee' };
}
