/** The resilience study (Huang et al., arXiv 2408.00989) as a plan that can be run, stopped and resumed. */
import { assert } from '@venire/protocol';
import type { Study } from '@venire/report';
import type { Item, Plan } from '../study/index.ts';
import type { Task } from '../tasks/index.ts';
import { type Cell, cellsOf, isAudited, keyOf, type Sweep } from './cells.ts';
import { type Apparatus, type Conditions, Experiment } from './experiment.ts';
import type { ResilienceReport } from './report/report.ts';
import { scoreStudy } from './report/score.ts';
import { type Trial, trialSchema } from './trial.ts';

export interface Design {
  sweep: Omit<Sweep, 'task'>;
  tasks: Task[];
  conditions: Conditions;
  apparatus: Apparatus;
}

interface Case extends Item {
  cell: Cell;
  itemIndex: number;
}

export const cellsIn = ({ sweep, tasks }: Design): Cell[] =>
  cellsOf({ ...sweep, task: tasks.map(({ name }) => name) });

export function taskIn({ tasks }: Design, name: string): Task {
  const task = tasks.find((one) => one.name === name);
  assert(task, "a cell's task is loaded");
  return task;
}

const casesOf = (design: Design, cell: Cell, row?: number): Case[] =>
  taskIn(design, cell.task).items.map(({ id }, itemIndex) => ({
    key: `${keyOf(cell)}, ${id}`,
    row,
    cell,
    itemIndex,
  }));

export function planOf(design: Design): Plan<Case, Trial> {
  const { sweep, tasks, conditions, apparatus } = design;
  const cells = cellsIn(design);
  for (const cell of cells) apparatus.pool.check(cell);
  const experiment = new Experiment(conditions, apparatus);
  return {
    experiment: 'resilience',
    settings: {
      model: apparatus.endpoint.model,
      ...sweep,
      ...conditions,
      tasks: tasks.map(({ name, metric, digest }) => ({ name, metric, digest })),
      ...(cells.some(({ defence }) => isAudited(defence)) && {
        pool: apparatus.pool.settings,
        processes: Boolean(apparatus.machine),
      }),
    },
    // Item by item, so that a run that is cut short has the same items in every cell.
    items: cells.flatMap((cell, row) => casesOf(design, cell, row)).sort((a, b) => a.itemIndex - b.itemIndex),
    perform: ({ cell, itemIndex }, signal) =>
      experiment.perform(cell, taskIn(design, cell.task), itemIndex, signal),
    schema: trialSchema,
    summarise: (study) => reportOn(design, study).rows,
  };
}

export const reportOn = (design: Design, study: Study<Trial>): ResilienceReport =>
  scoreStudy(cellsIn(design), design.tasks, study);
