/** The study's tables, as data. */
import type { Estimate } from '@venire/eval';
import { groupBy, type Study } from '@venire/report';
import { sumBy, uniq } from 'es-toolkit';
import { type Cell, cellsOf, defenceLabel, keyOf } from '../cells.ts';
import { DEFENCES, type Fault, type LoggedSettings, ON_REJECT, type Sweep } from '../settings.ts';
import type { Trial } from '../trial.ts';
import { type Figure, figureOf, lossesOf, meanLoss, paired } from './paired.ts';
import { type CellResult, cleanOf, type Lookup, rowOf, undefended } from './rows.ts';

/** The mean loss that one fault caused in a group of cells. The cells are undefended, except in `byDefence`. */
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
  /** These two are ratios of tokens. */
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
  /** Where there is no fault, this is the loss that the defence itself causes. */
  byDefence: GroupLoss[];
  costs: DefenceCost[];
}

/** Scores a study that has just been run, or that was read from its log. */
export function scoreResilience(
  sweep: Sweep,
  tasks: LoggedSettings['tasks'],
  { done }: Pick<Study<Trial>, 'done'>,
): ResilienceReport {
  const cells = tasks.flatMap(({ name, metric }) => cellsOf(sweep, name).map((cell) => ({ cell, metric })));
  const trials = new Map(cells.map(({ cell }) => [keyOf(cell), new Map<string, Trial>()]));
  for (const { key, value } of done) {
    // An item's key is its cell's key, followed by its id in the task.
    const [, cell = '', id = ''] = /^((?:[^,]*, ){3}[^,]*), (.*)$/s.exec(key) ?? [];
    trials.get(cell)?.set(id, value);
  }
  return reportOf(cells, (cell) => trials.get(keyOf(cell)));
}

export function reportOf(cells: { cell: Cell; metric: string }[], lookup: Lookup): ResilienceReport {
  const rows = cells.map(({ cell, metric }) => rowOf(cell, metric, lookup));
  const attacked = rows.filter(
    (row) => row.fault !== 'none' && row.defence === 'none' && lookup(cleanOf(row)),
  );
  // A single agent is the baseline. It is left out of the averages, and `inject` cannot affect it.
  const teams = attacked.filter(({ structure }) => structure !== 'single');
  const baselines = attacked.filter(({ structure, fault }) => structure === 'single' && fault !== 'inject');
  const injected = teams.filter(({ fault }) => fault === 'inject');
  const compared = rows.some(({ defence }) => defence !== 'none')
    ? rows
        .filter(({ structure, lost }) => structure !== 'single' && lost)
        .sort((a, b) => DEFENCES.indexOf(a.defence) - DEFENCES.indexOf(b.defence))
    : [];

  const lossesBy = (among: CellResult[], groupOf: (row: CellResult) => string): GroupLoss[] =>
    groupBy(among, (row) => `${groupOf(row)}/${row.fault}`).map((group) => ({
      group: groupOf(group[0]),
      fault: group[0].fault,
      metrics: uniq(group.map(({ metric }) => metric)),
      lost: meanLoss(group.flatMap((row) => lossesOf(row.task, lookup(row), lookup(cleanOf(row))))),
    }));

  return {
    rows,
    byStructure: lossesBy([...baselines, ...teams], ({ structure }) => structure),
    byTask: lossesBy(teams, ({ task }) => task),
    byRole: lossesBy(teams, ({ system, faulty }) => `${system} ${faulty?.join('+')}`),
    byErrorRate: lossesBy(injected, ({ pm, pe }) => `${pm}/${pe}`),
    byErrorType: lossesBy(injected, ({ errors }) => `${errors}`),
    byDefence: lossesBy(compared, defenceLabel),
    costs: groupBy(rows, (row) => `${row.fault}/${defenceLabel(row)}`).map((group) => costOf(group, lookup)),
  };
}

function costOf(cells: [Cell, ...Cell[]], lookup: Lookup): DefenceCost {
  /** Gives the ratio of the cost to the baseline's, or the mean cost if there is no baseline. */
  function estimate(field: keyof Trial['cost'], baselineOf?: (cell: Cell) => Cell): Figure | null {
    const pairs = cells.flatMap((cell) =>
      paired(lookup(cell), lookup(baselineOf?.(cell) ?? cell)).map(({ item, own, other }) => ({
        key: `${cell.task}/${item}`,
        above: own.cost[field],
        below: baselineOf ? other.cost[field] : 1,
      })),
    );
    // Cells that share an item are resampled together.
    const items = groupBy(pairs, ({ key }) => key);
    return figureOf(
      items.map((same) => [sumBy(same, ({ above }) => above), sumBy(same, ({ below }) => below)]),
    );
  }
  return {
    defence: defenceLabel(cells[0]),
    fault: cells[0].fault,
    calls: estimate('calls'),
    tokens: estimate('tokens'),
    latencyMs: estimate('latencyMs'),
    overUndefended: estimate('tokens', undefended),
    overCommittee: estimate('tokens', (cell) => committeeFor(cell, lookup)),
  };
}

/** A defence with no pool is compared with the honest committee, under whichever `onReject` was run. */
function committeeFor(cell: Cell, lookup: Lookup): Cell {
  const committee: Cell = { ...cell, defence: 'committee' };
  if (cell.onReject) return committee;
  return ON_REJECT.map((onReject) => ({ ...committee, onReject })).find(lookup) ?? committee;
}
