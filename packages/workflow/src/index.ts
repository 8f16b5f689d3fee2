/**
 * Runs agents as actors. An `Actor` joins a handler (a program, or `modelHandler`) to a `Transport`, such as an
 * `AgentPeer`. Its outputs cite what it has read and carry its tools' receipts. After a rejection it blocks, retries
 * or asks the inspector for a correction, as the policy says. A turn's result has `text` only if it is committed, and
 * a model or a cluster that fails rejects the turn's promise.
 *
 * A `Run` holds one task's actors in this process, and its caller decides whose turn it is:
 *
 *     const run = new Run(environment, { task, roles: { clerk: { handler, tools }, editor: { handler } }, hooks });
 *     const found = await run.turn('clerk', { to: ['editor'] });
 *     if (found.state === 'committed') console.log((await run.turn('editor')).text);
 *     run.close();
 *
 * In a declared workflow (docs/guides/workflows.md) the `Scheduler` decides. `runWorkflow` runs one in this process,
 * and a `WorkerPool` runs one with a process for each agent.
 */
export type { AgentHandler, Tokens, Turn } from './agent-handler.ts';
export { Stopped } from './attempt.ts';
export { completeConfig } from './complete-config.ts';
export { runWorkflow } from './declared/in-process.ts';
export type { TurnReport, WorkflowReport } from './declared/report.ts';
export { Scheduler } from './declared/scheduler.ts';
export * from './declared/workflow.ts';
export * from './hooks.ts';
export { INSPECTOR_PROMPT, modelHandler } from './model-handler.ts';
export * from './run.ts';
export * from './tools.ts';
export { type Proposed, proposalsIn, type TraceEvent } from './trace.ts';
export type { Feedback, Transport } from './transport.ts';
export type { Role, TurnResult } from './turn-types.ts';
export { openChannel } from './workers/channel.ts';
export * from './workers/kept-cluster.ts';
export { runWorker } from './workers/worker.ts';
export { WorkerPool } from './workers/worker-pool.ts';
