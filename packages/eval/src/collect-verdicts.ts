/** Runs judges over labelled records, and writes down what they say and what it costs. */

import type { Judge } from '@venire/judges';
import type { Subject } from '@venire/protocol';
import type { Example } from './input.ts';
import type { JudgedItem, RecordedVerdict, VerdictMatrix } from './verdict-matrix.ts';

export interface Candidate {
  name: string;
  judge: Judge;
  /** The time that an auditor would give it. */
  timeoutMs: number;
}

export interface JudgeCallOptions {
  /** Records in flight. Above 1, a latency includes waiting behind the others. */
  concurrency?: number;
  /** Called in the order in which records finish. */
  onItem?: (item: JudgedItem) => void;
}

export async function collectVerdicts(
  examples: Example[],
  candidates: Candidate[],
  { concurrency = 1, onItem }: JudgeCallOptions = {},
): Promise<VerdictMatrix> {
  const items: JudgedItem[] = [];
  const queue = examples.entries();
  async function work(): Promise<void> {
    for (const [position, { subject, ...labelled }] of queue) {
      const item: JudgedItem = { ...labelled, verdicts: new Map() };
      for (const candidate of candidates) item.verdicts.set(candidate.name, await ask(candidate, subject));
      items[position] = item;
      onItem?.(item);
    }
  }
  await Promise.all(Array.from({ length: concurrency }, work));
  return { judges: candidates.map(({ name }) => name), items };
}

export async function ask(
  { judge, timeoutMs }: Omit<Candidate, 'name'>,
  subject: Subject,
): Promise<RecordedVerdict> {
  // `AbortSignal.timeout` would let the process exit under a judge that never answers.
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), timeoutMs);
  const started = performance.now();
  const { tokens, ...opinion } = await judge(subject, deadline.signal).finally(() => clearTimeout(timer));
  const ms = Math.round((performance.now() - started) * 100) / 100;
  return { ...opinion, ms, ...(tokens && { tokens: tokens.input + tokens.output }) };
}

/** Whether a judge abstained for want of a server, as against a fault in its settings or its reply. */
export const isOutage = ({ verdict, code = '' }: RecordedVerdict): boolean =>
  verdict === 'abstain' && ['unreachable', 'timeout', 'server-error', 'rate-limited'].includes(code);
