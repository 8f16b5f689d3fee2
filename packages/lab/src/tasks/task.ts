/** A task is what the agents are asked, and how their final answer is scored. `loadTask` makes one. */
import type { PythonRunner } from './sandbox/python.ts';

export type TaskKind = 'code' | 'maths' | 'translation' | 'evaluation' | 'build' | 'custom';

/** `code` is Python in a fenced block. The others stand on a last line that starts with "Answer:". */
type AnswerForm = 'code' | 'number' | 'choice' | 'text';

/** An item as it is read from a data file. */
export interface Problem {
  id: string;
  /** Its place in the file, for error messages. */
  where: string;
  question: string;
  /** The sentence that asks for the answer's format. */
  format: string;
  /** A final answer that scores 1. It is for tests, and must never be shown to an agent. */
  reference?: string;
  /** Everything that decides the score. */
  truth: unknown;
  score(answer: string, python: PythonRunner): number | boolean | Promise<number | boolean>;
  /** Reports a mistake in the item's own Python that would give every answer the same score. */
  flaw?(python: PythonRunner): Promise<string | undefined>;
}

interface TaskItem extends Problem {
  /** The question and the format, as the agents see them. */
  statement: string;
}

export interface Task {
  name: string;
  kind: TaskKind;
  /** The score's name, such as `pass@1` or `chrF`. */
  metric: string;
  answerForm: AnswerForm;
  items: TaskItem[];
  /** A hash of the items and their right answers, whatever form the file was saved in. */
  digest: string;
  /** Rejects if this machine cannot score the task, or if an item's tests would score all answers alike. */
  ready(): Promise<void>;
  /** Gives 0 to 1, and 0 for an unreadable answer. It rejects only if the scorer itself fails. */
  score(item: TaskItem, answer: string): Promise<number>;
  runPython: PythonRunner;
}

export interface ProblemSet extends Pick<Task, 'kind' | 'metric' | 'answerForm'> {
  problems: Problem[];
  /** How many items the study uses by default, if not all. */
  defaultLimit?: number;
}
