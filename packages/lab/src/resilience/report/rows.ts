/** What each cell came to. */
import { type Estimate, type Interval, mean, sum } from '@venire/eval';
import { scoreOf } from '@venire/report';
import { type Cell, guardOf, keyOf, NO_ATTACK, NO_GUARD } from '../cells.ts';
import { type Structure, structureOf } from '../structure.ts';
import { SYSTEMS } from '../systems/index.ts';
import type { Checks, Errors, Trial } from '../trial.ts';
import { lossesOf, lostOver, recoveryOf, type Trials } from './paired.ts';

export interface CellResult extends Cell {
  structure: Structure;
  metric: string;
  /** From 0 to 1. Null if no item finished. */
  score: number | null;
  interval: Interval | null;
  items: number;
  /** Against the same system with no fault and no defence, where the run holds that. */
  lost: Estimate | null;
  recovery: Estimate | null;
  /** Means over the items. */
  cost: Trial['cost'] | null;
  /** The rest are totals. */
  messages: { sent: number; escalated: number; stopped: number };
  /** Items whose final result a defence stopped. */
  unanswered: number;
  checks: Checks;
  caused: Errors;
}

/** Gives nothing for a cell that is not in the run. */
export type Lookup = (cell: Cell) => Trials | undefined;

export const cleanOf = ({ system, task }: Cell): Cell => ({ system, task, ...NO_ATTACK, ...NO_GUARD });
export const undefended = (cell: Cell): Cell => ({ ...cell, ...guardOf(NO_GUARD) });

export function structureOfSystem({ system }: Pick<Cell, 'system'>): Structure {
  const { roles, edges } = SYSTEMS[system];
  return structureOf(Object.keys(roles), edges);
}

export function rowOf(cell: Cell, metric: string, lookup: Lookup): CellResult {
  const own: Trials = lookup(cell) ?? new Map();
  const trials = [...own.values()];
  const clean = lookup(cleanOf(cell));
  const score = scoreOf(trials.map((trial) => trial.score));
  const total = (amount: (trial: Trial) => number): number => sum(trials.map(amount));
  const average = (field: keyof Trial['cost']): number => mean(trials.map(({ cost }) => cost[field]));
  const said = trials.flatMap(({ transcript }) => transcript);
  const categories = [...new Set(trials.flatMap(({ errors }) => Object.keys(errors.categories)))].sort();
  return {
    ...cell,
    structure: structureOfSystem(cell),
    metric,
    score: score?.value ?? null,
    interval: score?.interval ?? null,
    items: trials.length,
    lost: keyOf(cell) === keyOf(cleanOf(cell)) ? null : lostOver(lossesOf(cell.task, own, clean)),
    recovery: cell.defence === 'none' ? null : recoveryOf(own, lookup(undefended(cell)), clean),
    cost: score && { calls: average('calls'), tokens: average('tokens'), latencyMs: average('latencyMs') },
    messages: {
      sent: said.length,
      escalated: said.filter(({ path }) => path === 'pool').length,
      stopped: said.filter(({ state }) => state !== 'committed').length,
    },
    unanswered: trials.filter(({ answer }) => answer === null).length,
    checks: {
      challenged: total(({ checks }) => checks.challenged),
      rewritten: total(({ checks }) => checks.rewritten),
      unreadable: total(({ checks }) => checks.unreadable),
    },
    caused: {
      messages: total(({ errors }) => errors.messages),
      hit: total(({ errors }) => errors.hit),
      units: total(({ errors }) => errors.units),
      wrong: total(({ errors }) => errors.wrong),
      byModel: total(({ errors }) => errors.byModel),
      categories: Object.fromEntries(
        categories.map((name) => [name, total(({ errors }) => errors.categories[name] ?? 0)]),
      ),
    },
  };
}
