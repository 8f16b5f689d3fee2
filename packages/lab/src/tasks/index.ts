/**
 * What the agents are asked, and how their final answer is scored.
 *
 *     const task = await loadTask('gsm8k', { file, limit: 20 });   // no file: where `venire lab fetch` put it
 *     await task.ready();                       // before any token is spent: refuses code without a sandbox
 *     for (const item of task.items) {
 *       const answer = await system(item.statement);               // the statement asks for a format
 *       const score = await task.score(item, answer);              // 0 to 1; unreadable is 0
 *     }
 *     task.kind; task.metric; task.answerForm;
 *     task.digest                               // put it in a study's settings, with task.metric
 *
 *     // For a system's tester. `codeOf` takes Python out of free text.
 *     const { passed, output } = await task.runPython({ code: codeOf(reply), tests: 'assert f(1) == 2' });
 *
 * `custom` reads a user's JSON Lines. `item.reference` is an answer that scores 1, for scripted servers:
 * never show it to an agent. A test that has no Python passes its own runner as the option `python`.
 * A command declares its flags with `withTaskOptions` (apps/cli/src/commands/lab/fetch/options.ts).
 */
export { codeOf } from './answers/code.ts';
export { loadTask, type TaskOptions } from './load.ts';
export { TASK_NAMES, type TaskName } from './names.ts';
export type { Execution, Program, PythonRunner } from './sandbox/python.ts';
export type { AnswerForm, Task, TaskItem, TaskKind } from './task.ts';
