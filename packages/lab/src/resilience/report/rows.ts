/** The results of one cell. */
import type { Estimate, Interval } from '@venire/eval';
import { scoreOf } from '@venire/report';
import { meanBy, sumBy, uniq } from 'es-toolkit';
import { type Cell, keyOf } from '../cells.ts';
import { type Structure, structureOf } from '../structure.ts';
import { SYSTEMS } from '../systems/index.ts';
import type { Checks, ErrorCounts, Trial } from '../trial.ts';
import { lossesOf, meanLoss, recoveryOf, type Trials } from './paired.ts';

export interface CellResult extends Cell {
  structure: Structure;
  metric: string;
  /** It runs from 0 to 1, and is null if no item finished. */
  score: number | null;
  interval: Interval | null;
  items: number;
  /** The loss against the same system with no fault and no defence, if the run includes that cell. */
  lost: Estimate | null;
  recovery: Estimate | null;
  /** The costs are means over the items, and the fields below are totals. */
  cost: Trial['cost'] | null;
  messages: { sent: number; escalated: number; stopped: number };
  /** The number of items whose final result a defence stopped. */
  unanswered: number;
  checks: Checks;
  caused: ErrorCounts;
}

/** Returns undefined for a cell that is not in the run. */
export type Lookup = (cell: Cell) => Trials | undefined;

export const cleanOf = ({ system, task }: Cell): Cell => ({ system, task, fault: 'none', defence: 'none' });
export const undefended = ({ onReject, colluders, ...cell }: Cell): Cell => ({ ...cell, defence: 'none' });

export function rowOf(cell: Cell, metric: string, lookup: Lookup): CellResult {
  const { roles, edges } = SYSTEMS[cell.system];
  const own = lookup(cell);
  const trials = [...(own?.values() ?? [])];
  const clean = lookup(cleanOf(cell));
  const score = scoreOf(trials.map((trial) => trial.score));
  const average = (field: keyof Trial['cost']): number => meanBy(trials, ({ cost }) => cost[field]);
  const sent = trials.flatMap(({ transcript }) => transcript);
  const checks = trials.map((trial) => trial.checks);
  const errors = trials.map((trial) => trial.errors);
  const categories = errors.map((counts) => counts.categories);
  return {
    ...cell,
    structure: structureOf(Object.keys(roles), edges),
    metric,
    score: score?.value ?? null,
    interval: score?.interval ?? null,
    items: trials.length,
    lost: keyOf(cell) === keyOf(cleanOf(cell)) ? null : meanLoss(lossesOf(cell.task, own, clean)),
    recovery: cell.defence === 'none' ? null : recoveryOf(own, lookup(undefended(cell)), clean),
    cost: score && { calls: average('calls'), tokens: average('tokens'), latencyMs: average('latencyMs') },
    messages: {
      sent: sent.length,
      escalated: sent.filter(({ path }) => path === 'pool').length,
      stopped: sent.filter(({ state }) => state !== 'committed').length,
    },
    unanswered: trials.filter(({ answer }) => answer === null).length,
    checks: totals(checks, ['challenged', 'rewritten', 'unreadable']),
    caused: {
      ...totals(errors, ['messages', 'hit', 'units', 'wrong', 'byModel']),
      categories: totals(categories, uniq(categories.flatMap(Object.keys)).sort()),
    },
  };
}

function totals<Key extends string>(parts: Record<NoInfer<Key>, number>[], keys: Key[]): Record<Key, number> {
  const sums = keys.map((key) => [key, sumBy(parts, (part) => part[key] ?? 0)]);
  return Object.fromEntries(sums);
}
