import { createHash } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '@venire/protocol';
import { withOutsideScorer } from './outside-scorer.ts';
import { createPython, type PythonRunner } from './sandbox/python.ts';
import { readCommonMt } from './sets/commonmt.ts';
import { readCustom } from './sets/custom.ts';
import { readFairEval, readLlmBar } from './sets/evaluation.ts';
import { GAMES } from './sets/game.ts';
import { readHumanEval } from './sets/humaneval.ts';
import { readCiar, readGsm8k } from './sets/maths.ts';
import { CHRF } from './sets/problems.ts';
import { PUBLIC_TASKS, type PublicTask, SOURCES } from './sources.ts';
import type { ProblemSet, Task } from './task.ts';

export const TASK_NAMES = [...PUBLIC_TASKS, 'game', 'custom'] as const;
export type TaskName = (typeof TASK_NAMES)[number];

export const DEFAULT_TASKS_DIR = '.venire/tasks';

export interface TaskOptions {
  /** The source's own file, or the folder that holds it. */
  file?: string;
  /** Loads only this many items, from the start. */
  limit?: number;
  /** A module that scores in place of chrF. */
  scorer?: string;
  /** Runs model-written code with the user's own rights. */
  unsafeNoSandbox?: boolean;
  /** Replaces the sandbox, for tests that have no Python. */
  python?: PythonRunner;
}

const READERS: Record<PublicTask, (path: string) => Promise<ProblemSet>> = {
  humaneval: readHumanEval,
  ciar: readCiar,
  commonmt: readCommonMt,
  faireval: readFairEval,
  gsm8k: readGsm8k,
  llmbar: readLlmBar,
};

export async function loadTask(name: TaskName, options: TaskOptions = {}): Promise<Task> {
  const read = await setOf(name, options.file);
  checkDistinctIds(read);
  const set = options.scorer === undefined ? read : await withOutsideScorer(read, options.scorer);
  const { kind, metric, answerForm } = set;
  const problems = set.problems.slice(0, options.limit ?? set.defaultLimit);
  const runPython = options.python ?? createPython({ sandboxed: !options.unsafeNoSandbox });
  const content = problems.map(({ id, question, format, truth }) => [id, question, format, truth]);
  return {
    name,
    kind,
    metric,
    answerForm,
    items: problems.map((problem) => ({ ...problem, statement: `${problem.question}\n\n${problem.format}` })),
    digest: createHash('sha256').update(JSON.stringify(content)).digest('hex'),
    async ready() {
      if (answerForm !== 'code' || options.python) return;
      await runPython({ code: '', tests: '' });
      const flaws = await Promise.all(problems.map((problem) => problem.flaw?.(runPython)));
      const at = flaws.findIndex((flaw) => flaw !== undefined);
      if (at >= 0) throw new InputError(`${problems[at]?.where}: ${flaws[at]}`);
    },
    score: async (item, answer) => Number(await item.score(answer, runPython)),
    runPython,
  };
}

/** For several tasks, `file` is a folder with an entry for each, and `scorer` replaces only chrF. */
export async function loadTasks(names: TaskName[], options: TaskOptions): Promise<Task[]> {
  const [only, another] = names;
  if (only && !another) return [await loadTask(only, options)];
  const { file: folder, scorer } = options;
  if (folder !== undefined && !isFolder(folder)) {
    throw new InputError(
      `${folder} is not a folder. For several tasks, --data names one that holds a folder for each.`,
    );
  }
  const tasks: Task[] = [];
  for (const name of names) {
    const entry = name === 'custom' ? 'custom.jsonl' : name;
    const file = folder === undefined || name === 'game' ? undefined : join(folder, entry);
    const task = await loadTask(name, { ...options, file, scorer: undefined });
    tasks.push(scorer && task.metric === CHRF ? await loadTask(name, { ...options, file }) : task);
  }
  return tasks;
}

const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();

async function setOf(name: TaskName, file: string | undefined): Promise<ProblemSet> {
  if (name === 'game') {
    if (file !== undefined) throw new InputError('The task "game" is built in and reads no file. Name none.');
    return GAMES;
  }
  if (name !== 'custom') return READERS[name](pathOf(name, file));
  if (file === undefined) throw new InputError('The task "custom" reads your own JSON Lines. Name the file.');
  return readCustom(file);
}

/** A source of one file is read from that file, and a source of several from their folder. */
function pathOf(name: PublicTask, given: string | undefined): string {
  // A folder of several tasks, as `lab fetch` fills it, serves for any one of them.
  const inner = join(given ?? DEFAULT_TASKS_DIR, name);
  const path = given === undefined || existsSync(inner) ? inner : given;
  if (given === undefined && !existsSync(path)) {
    throw new InputError(`${path} is missing. Run "venire lab fetch ${name}", or name your own copy.`);
  }
  const [first, ...others] = SOURCES[name].files;
  if (others.length === 0) return isFolder(path) ? join(path, first.name) : path;
  if (isFolder(path)) return path;
  throw new InputError(`${path} is not a folder. For ${name}, name the folder that holds ${first.name}.`);
}

function checkDistinctIds({ problems }: ProblemSet): void {
  const seen = new Map<string, string>();
  for (const { id, where } of problems) {
    if (seen.has(id)) {
      throw new InputError(`${where}: the id "${id}" is taken (${seen.get(id)}). Give each item its own.`);
    }
    seen.set(id, where);
  }
}
