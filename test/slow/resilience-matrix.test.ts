/**
 * Every system under every fault and defence. The tasks take turns, so that each meets every system, fault and
 * defence. With VENIRE_FULL_MATRIX=1 every combination runs every task, which takes some minutes.
 */
import { DEFENCES, FAULTS, SYSTEM_NAMES, TASK_NAMES } from '@venire/lab';
import { test } from 'vitest';
import { checkCell } from '../../packages/lab/test/resilience/matrix.ts';

const GUARDS = [...DEFENCES.map((defence) => [defence, 'retry']), ['venire', 'correct']];

const cases = SYSTEM_NAMES.flatMap((system, s) =>
  FAULTS.flatMap((fault, f) =>
    GUARDS.flatMap(([defence, onReject], g) => {
      const tasks = process.env.VENIRE_FULL_MATRIX
        ? TASK_NAMES
        : [TASK_NAMES[(s + 3 * f + g) % TASK_NAMES.length]];
      return tasks.map((task) => [system, task, fault, defence, onReject]);
    }),
  ),
);

test.each(cases)('%s on %s, fault %s, defence %s (%s)', (...cell) => checkCell(...cell));
