import type { PythonRunner } from './sandbox/python.ts';

export type TaskKind = 'code' | 'maths' | 'translation' | 'evaluation' | 'build' | 'custom';

/** `code` is Python in a fenced block. The others stand on a last line that starts with "Answer:". */
export type AnswerForm = 'code' | 'number' | 'choice' | 'text';

export interface TaskItem {
  id: string;
  /** For the agents. It ends by asking for the answer's format. */
  statement: string;
  /** That ending alone, for whoever words the final answer. */
  format: string;
  /** A final answer that scores 1. An open-ended item has none. */
  reference?: string;
}

export interface Task {
  name: string;
  kind: TaskKind;
  /** For the heading of a table, such as `pass@1` or `chrF`. */
  metric: string;
  answerForm: AnswerForm;
  items: TaskItem[];
  /** A hash of the items and their right answers, whatever form the file was saved in. */
  digest: string;
  /** Rejects if this machine cannot score the task, or if an item's tests could tell no answers apart. */
  ready(): Promise<void>;
  /** From 0 to 1. It rejects only when the scorer itself fails, which says nothing of the answer. */
  score(item: Pick<TaskItem, 'id'>, answer: string): Promise<number>;
  runPython: PythonRunner;
}

/** An item as its set reads it. */
export interface Problem {
  id: string;
  /** Its place in the file, for messages. */
  where: string;
  question: string;
  format: string;
  reference?: string;
  /** All that decides the score. */
  truth: unknown;
  score(answer: string, python: PythonRunner): number | boolean | Promise<number | boolean>;
  /** What is wrong with the item's own Python, which would give every answer the same score. */
  flaw?(python: PythonRunner): Promise<string | undefined>;
}

export interface ProblemSet extends Pick<Task, 'kind' | 'metric' | 'answerForm'> {
  problems: Problem[];
  /** How many the study uses, if not all. */
  usualLimit?: number;
}
