/**
 * Agents as actors. An `Actor` joins a `Mind` (a program, or `modelMind`) to a `Post` (an `AgentPeer`, or a stand-in).
 * Its outputs cite what it has read and carry its tools' receipts, and after a rejection it blocks, retries or refers
 * the output to the inspector, as the policy says. A `Run` holds one task's actors, and its caller scripts their turns:
 *
 *     const run = new Run(place, {                 // a place has `post(name)` and `rules`
 *       id: 'item-1',
 *       task: 'What is the balance of A041?',      // or place.post('router').request(text, 'item-1'), which signs it
 *       roles: {
 *         clerk: { handler: modelMind({ client, prompt: 'You look up accounts.' }), tools: [balance] },
 *         editor: { handler: ({ inputs }) => inputs.map(({ text }) => text.trim()).join('\n') },
 *       },
 *       hooks: { output: (text, turn) => (text.length > 2000 ? { veto: `${turn.agent} goes on too long.` } : text) },
 *     });
 *     const found = await run.turn('clerk', { to: ['editor'], instruction: 'Be brief.' });
 *     if (found.state === 'committed') console.log((await run.turn('editor')).text);
 *     run.close();
 *
 * An outcome has `text` only if it is committed. A model or a cluster that fails rejects the turn's promise.
 * `run.trace` has every proposal with its verdict, every tool call and every model call: see `trace.ts`.
 * `hooks.ts` says what can be intercepted, and `handler.ts` what a handler is given.
 *
 * A declared workflow (docs/guides/workflows.md) scripts itself. `runWorkflow` runs one in this process, with the same hooks:
 *
 *     const workflow = await loadWorkflow('workflow.yaml');
 *     const place = await open({ config: workflow.config, tools: workflow.tools });
 *     const { state, result, turns, trace } = await runWorkflow(workflow, place, { input, id: 'item-1', hooks });
 *
 * `crew/` runs one with a process for each agent.
 */
export type { AgentHandler, Tokens, Turn } from './agent-handler.ts';
export { Stopped } from './attempt.ts';
export { completeConfig } from './complete-config.ts';
export { runWorkflow } from './declared/in-process.ts';
export type { TurnReport, WorkflowReport } from './declared/report.ts';
export { Scheduler } from './declared/scheduler.ts';
export { loadWorkflow, roleOf, type Workflow, workersOf } from './declared/workflow.ts';
export * from './hooks.ts';
export { INSPECTOR_PROMPT, modelHandler } from './model-handler.ts';
export * from './run.ts';
export * from './tools.ts';
export { type Proposed, proposalsIn, type TraceEvent } from './trace.ts';
export type { Feedback, Transport } from './transport.ts';
export type { Role, TurnResult } from './turn-types.ts';
export { clusterFor, untilRecorded } from './workers/kept-cluster.ts';
export { runWorker } from './workers/worker.ts';
export { WorkerPool } from './workers/worker-pool.ts';
