/**
 * Agents as actors. An `Actor` joins a `Mind` (a program, or `modelMind`) to a `Post` (an `AgentPeer`, or a stand-in).
 * Its outputs cite what it has read and carry its tools' receipts, and after a rejection it blocks, retries or refers
 * the output to the inspector, as the policy says. A `Run` holds one task's actors, and its caller scripts their turns:
 *
 *     const run = new Run(place, {                 // a place has `post(name)` and `rules`
 *       id: 'item-1',
 *       task: 'What is the balance of A041?',      // or place.post('router').request(text, 'item-1'), which signs it
 *       roles: {
 *         clerk: { mind: modelMind({ client, prompt: 'You look up accounts.' }), tools: [balance] },
 *         editor: { mind: ({ inputs }) => inputs.map(({ text }) => text.trim()).join('\n') },
 *       },
 *       hooks: { output: (text, turn) => (text.length > 2000 ? { veto: `${turn.agent} goes on too long.` } : text) },
 *     });
 *     const found = await run.turn('clerk', { to: ['editor'], instruction: 'Be brief.' });
 *     if (found.state === 'committed') console.log((await run.turn('editor')).text);
 *     run.close();
 *
 * An outcome has `text` only if it is committed. A model or a cluster that fails rejects the turn's promise.
 * `run.trace` has every proposal with its verdict, every tool call and every model call: see `trace.ts`.
 * `hooks.ts` says what can be intercepted, and `mind.ts` what a mind is given.
 *
 * A declared workflow (docs/guides/workflows.md) scripts itself. `runWorkflow` runs one in this process, with the same hooks:
 *
 *     const workflow = await loadWorkflow('workflow.yaml');
 *     const place = await open({ config: workflow.config, tools: workflow.tools });
 *     const { state, result, turns, trace } = await runWorkflow(workflow, place, { input, id: 'item-1', hooks });
 *
 * `crew/` runs one with a process for each agent.
 */
export { Actor } from './actor.ts';
export { Stopped } from './attempt.ts';
export { runWorkflow, type WorkflowRunOptions } from './declared/in-process.ts';
export type { Report, TurnReport } from './declared/report.ts';
export { REQUESTER, TOOL_HOST } from './declared/schema.ts';
export { type Connect, loadWorkflow, type Workflow } from './declared/workflow.ts';
export { type Hooks, inOrder, type Veto } from './hooks.ts';
export type { Message, Mind, Rejection, Tokens, ToolUse, Turn } from './mind.ts';
export { conversationOf, INSPECTOR_PROMPT, type ModelMindOptions, modelMind } from './model-mind.ts';
export type { Feedback, Post } from './post.ts';
export { type Place, Run, type RunOptions } from './run.ts';
export type { Cue, Outcome, Referral, Role, Rules, Setting } from './script.ts';
export { staffed } from './staffing.ts';
export { hostTools, type Tool, type ToolSpec } from './tools.ts';
export * from './trace.ts';
