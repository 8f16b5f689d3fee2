/** The resilience study (Huang et al., arXiv 2408.00989) as a plan that can be run, stopped and resumed. */
import type { Item, Plan } from '../study/run.ts';
import type { Task } from '../tasks/task.ts';
import { type Cell, cellsOf, isAudited, keyOf } from './cells.ts';
import { Experiment, type ResilienceDesign } from './experiment.ts';
import { scoreResilience } from './report/report.ts';
import { settingsSchema } from './settings.ts';
import { type Trial, trialSchema } from './trial.ts';

interface StudyItem extends Item {
  cell: Cell;
  task: Task;
  index: number;
}

/** Checks every cell first, so that a run with a bad setting ends before it has paid for anything. */
export function checkedCells({ settings, tasks, pool }: ResilienceDesign): { cell: Cell; task: Task }[] {
  const cells = tasks.flatMap((task) => cellsOf(settings, task.name).map((cell) => ({ cell, task })));
  for (const { cell } of cells) pool.checkColluders(cell);
  return cells;
}

export function resiliencePlan(design: ResilienceDesign): Plan<StudyItem, Trial> {
  const { settings, tasks, endpoint, pool, machine } = design;
  const items = checkedCells(design).flatMap(({ cell, task }, row) =>
    task.items.map(({ id }, index) => ({ key: `${keyOf(cell)}, ${id}`, row, cell, task, index })),
  );
  const experiment = new Experiment(design);
  return {
    experiment: 'resilience',
    settings: {
      model: endpoint.model,
      // Parsing drops the caller's other options, which must not reach the log.
      ...settingsSchema.parse(settings),
      tasks: tasks.map(({ name, metric, digest }) => ({ name, metric, digest })),
      ...(settings.defence.some(isAudited) && { pool: pool.settings, processes: Boolean(machine) }),
    },
    // The order is item by item, so that an interrupted run has the same items in every cell.
    items: items.sort((a, b) => a.index - b.index),
    perform: ({ cell, task, index }, signal) => experiment.perform(cell, task, index, signal),
    schema: trialSchema,
    summarise: (study) => scoreResilience(settings, tasks, study).rows,
  };
}
