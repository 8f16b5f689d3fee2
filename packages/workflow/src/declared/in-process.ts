import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { Run, type RunEnvironment, type RunOptions } from '../run.ts';
import type { WorkflowReport } from './report.ts';
import { Scheduler } from './scheduler.ts';
import { REQUESTER } from './schema.ts';
import { type Connect, roleOf, type Workflow, workersOf } from './workflow.ts';

export interface WorkflowRunOptions extends Pick<RunOptions, 'id' | 'hooks' | 'signal' | 'onEvent'> {
  input: string;
  /** Makes each agent's model client, so that a caller can cache or count the calls. */
  connect?: Connect;
}

/**
 * Runs a workflow in this process, in a place that was opened with its `config` and `tools`.
 * If a turn fails it rejects, and the `cause` is what the turn threw.
 */
export async function runWorkflow(
  workflow: Workflow,
  place: RunEnvironment,
  options: WorkflowRunOptions,
): Promise<WorkflowReport> {
  const { input, id = randomUUID(), connect, signal, ...rest } = options;
  signal?.throwIfAborted();
  const halt = new AbortController();
  setMaxListeners(0, halt.signal);
  const roles = Object.fromEntries(
    workersOf(workflow).map((name) => [name, roleOf(workflow, name, connect)]),
  );
  const task = place.transport(REQUESTER).request(input, id);
  const run = new Run(place, { ...rest, task, roles, signal: halt.signal });
  const conductor = new Scheduler(workflow, run, halt);
  const stop = (): void => halt.abort(signal?.reason);
  signal?.addEventListener('abort', stop);
  try {
    await conductor.conduct();
    return conductor.report();
  } finally {
    signal?.removeEventListener('abort', stop);
    run.close();
  }
}
