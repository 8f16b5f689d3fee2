/** What model calls cost. */
import { mapValues, sumBy } from 'es-toolkit';
import { z } from 'zod';
import type { ChatRequest, Completion } from './chat.ts';

const count = z.int().min(0);

/** A cached call counts as it did when it was made, so that figures do not depend on the cache. */
export const usageSchema = z.object({
  calls: count,
  /** The calls that the cache answered. */
  cachedCalls: count,
  /** The calls whose server gave no count of tokens. */
  estimatedCalls: count,
  inputTokens: count,
  outputTokens: count,
  /** The calls' durations, added up. */
  modelMs: count,
});

export type Usage = z.infer<typeof usageSchema>;

export function totalUsage(parts: readonly Partial<Usage>[]): Usage {
  return mapValues(usageSchema.shape, (_, field) => sumBy(parts, (part) => part[field] ?? 0));
}

export const tokensOf = ({ inputTokens, outputTokens }: Usage): number => inputTokens + outputTokens;

/** A token is roughly four bytes. */
const estimateTokens = (text: string): number => Math.ceil(Buffer.byteLength(text) / 4);

export function usageOf({ messages, tools }: ChatRequest, completion: Completion, modelMs: number): Usage {
  const { text, calls, tokens } = completion;
  return {
    calls: 1,
    cachedCalls: 0,
    estimatedCalls: tokens ? 0 : 1,
    inputTokens: tokens?.input ?? estimateTokens(JSON.stringify([messages, tools])),
    outputTokens:
      tokens?.output ?? estimateTokens(text + calls.map(({ tool, input }) => tool + input).join('')),
    modelMs,
  };
}
