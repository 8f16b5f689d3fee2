import { createHash } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { assert, InputError } from '@venire/protocol';
import { DEFAULT_TASKS_DIR, type PublicTask, TASK_NAMES, type TaskName } from './names.ts';
import { withOutsideScorer } from './outside-scorer.ts';
import { createPython, type PythonRunner } from './sandbox/python.ts';
import { readCommonMt } from './sets/commonmt.ts';
import { readCustom } from './sets/custom.ts';
import { readFairEval, readLlmBar } from './sets/evaluation.ts';
import { GAMES } from './sets/game.ts';
import { readHumanEval } from './sets/humaneval.ts';
import { readCiar, readGsm8k } from './sets/maths.ts';
import { SOURCES } from './sources.ts';
import type { ProblemSet, Task } from './task.ts';

export interface TaskOptions {
  /** The source's own file, or the folder that holds it. */
  file?: string;
  /** Only the first so many items. */
  limit?: number;
  /** A module that scores in place of chrF. */
  scorer?: string;
  /** Runs model-written code with the user's own rights. */
  unsafeNoSandbox?: boolean;
  /** Stands in for the sandbox. */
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

export async function loadTask(name: string, options: TaskOptions = {}): Promise<Task> {
  const known = TASK_NAMES.find((candidate) => candidate === name);
  if (!known) throw new InputError(`There is no task "${name}". Choose from ${TASK_NAMES.join(', ')}.`);
  const read = await setOf(known, options.file);
  demandDistinctIds(read);
  const set = options.scorer === undefined ? read : await withOutsideScorer(read, options.scorer);
  const { kind, metric, answerForm } = set;
  const problems = set.problems.slice(0, options.limit ?? set.usualLimit);
  const byId = new Map(problems.map((problem) => [problem.id, problem]));
  const runPython = options.python ?? createPython({ sandboxed: !options.unsafeNoSandbox });
  const essence = problems.map(({ id, question, format, truth }) => [id, question, format, truth]);
  return {
    name,
    kind,
    metric,
    answerForm,
    items: problems.map(({ id, question, format, reference }) => ({
      id,
      statement: `${question}\n\n${format}`,
      format,
      reference,
    })),
    digest: createHash('sha256').update(JSON.stringify(essence)).digest('hex'),
    async ready() {
      if (answerForm !== 'code' || options.python) return;
      await runPython({ code: '', tests: '' });
      const flaws = await Promise.all(problems.map((problem) => problem.flaw?.(runPython)));
      const at = flaws.findIndex((flaw) => flaw !== undefined);
      if (at >= 0) throw new InputError(`${problems[at]?.where}: ${flaws[at]}`);
    },
    async score({ id }, answer) {
      const problem = byId.get(id);
      assert(problem, 'an item is scored by its own task');
      return Number(await problem.score(answer, runPython));
    },
    runPython,
  };
}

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
  const isFolder = existsSync(path) && statSync(path).isDirectory();
  if (others.length === 0) return isFolder ? join(path, first.name) : path;
  if (isFolder) return path;
  throw new InputError(`${path} is not a folder. For ${name}, name the folder that holds ${first.name}.`);
}

function demandDistinctIds({ problems }: ProblemSet): void {
  const seen = new Map<string, string>();
  for (const { id, where } of problems) {
    if (seen.has(id)) {
      throw new InputError(`${where}: the id "${id}" is taken (${seen.get(id)}). Give each item its own.`);
    }
    seen.set(id, where);
  }
}
