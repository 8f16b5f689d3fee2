import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { Run, type RunEnvironment, type RunOptions } from '../run.ts';
import type { WorkflowReport } from './report.ts';
import { Scheduler } from './scheduler.ts';
import { REQUESTER } from './schema.ts';
import { roleOf, type Workflow, workersOf } from './workflow.ts';

interface WorkflowRunOptions extends Pick<RunOptions, 'id' | 'hooks' | 'signal' | 'onEvent'> {
  input: string;
}

/**
 * Runs a workflow in this process, in an environment that was opened with its `config` and `tools`.
 * If a turn fails it rejects, and the `cause` is what the turn threw.
 */
export async function runWorkflow(
  workflow: Workflow,
  environment: RunEnvironment,
  options: WorkflowRunOptions,
): Promise<WorkflowReport> {
  const { input, id = randomUUID(), signal, ...rest } = options;
  signal?.throwIfAborted();
  const halt = new AbortController();
  setMaxListeners(0, halt.signal);
  const roles = Object.fromEntries(workersOf(workflow).map((name) => [name, roleOf(workflow, name)]));
  const task = environment.transport(REQUESTER).request(input, id);
  const run = new Run(environment, { ...rest, task, roles, signal: halt.signal });
  const scheduler = new Scheduler(workflow, run, halt);
  const stop = (): void => halt.abort(signal?.reason);
  signal?.addEventListener('abort', stop);
  try {
    await scheduler.run();
    return scheduler.report();
  } finally {
    signal?.removeEventListener('abort', stop);
    run.close();
  }
}
