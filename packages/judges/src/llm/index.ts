/** A judge that asks a chat model. Whatever goes wrong, it abstains. */
import type { ChatMessage, Completion } from '@venire/models/chat';
import { createModelClient, type ModelClient } from '@venire/models/client';
import { endpointSchema } from '@venire/models/endpoint';
import { ModelFailure } from '@venire/models/failure';
import type { Opinion } from '@venire/protocol/subject';
import { z } from 'zod';
import type { Judge, JudgeContext } from '../judge.ts';
import { messagesFor, PROMPTS } from './prompt.ts';
import { REPLY_SCHEMA, readVerdict } from './reply.ts';

export const llmJudgeSchema = z.strictObject({
  use: z.literal('llm'),
  ...endpointSchema.shape,
  /** Left out, a sentry's is light and the pool's is thorough. */
  prompt: z.enum(PROMPTS).optional(),
  /** In plain words, for every agent. An agent's own criteria come on top. */
  criteria: z.string().min(1).optional(),
  /** It leaves room for a model that thinks first. */
  maxTokens: z.int().min(1).default(2048),
  maxPromptChars: z.int().min(1).default(400_000),
});

export type LlmJudgeConfig = z.output<typeof llmJudgeSchema>;

/** Servers default to a context of 2,048 or more, so a smaller count has another cause than a cut. */
const SMALLEST_CONTEXT_TOKENS = 2000;

export function createLlmJudge(
  config: LlmJudgeConfig,
  { stage, agents, env }: JudgeContext,
  client: ModelClient = createModelClient(config, env),
): Judge {
  const { model, maxTokens, maxPromptChars } = config;
  const prompt = config.prompt ?? (stage === 'sentry' ? 'light' : 'thorough');
  const replySchema = { name: 'verdict', schema: REPLY_SCHEMA };

  function opinionOf(messages: ChatMessage[], { text, calls, finished, tokens }: Completion): Opinion {
    if (tokens && wasCut(messages, tokens.input)) {
      return abstention('too-long', `${model} read only ${tokens.input} tokens of a longer prompt`);
    }
    if (!finished) {
      return abstention('malformed', `${model} sent a malformed reply: refused, or cut off at maxTokens`);
    }
    const verdict = calls.length === 0 ? readVerdict(text, client.redact) : undefined;
    return verdict ?? abstention('malformed', `${model} sent a malformed reply: not exactly one verdict`);
  }

  return async (subject, signal) => {
    const criteria = [config.criteria, agents[subject.agent]?.criteria].filter((text) => text !== undefined);
    const messages = messagesFor(subject, prompt, criteria);
    const chars = textOf(messages).length;
    // Judging in parts would miss a contradiction between parts, so it is all or nothing.
    if (chars > maxPromptChars) {
      return abstention(
        'too-long',
        `the prompt has ${chars} characters; maxPromptChars is ${maxPromptChars}`,
      );
    }
    try {
      const completion = await client.complete({ messages, temperature: 0, maxTokens, replySchema }, signal);
      return { ...opinionOf(messages, completion), ...(completion.tokens && { tokens: completion.tokens }) };
    } catch (error) {
      if (error instanceof ModelFailure) return abstention(error.kind, error.message);
      throw error;
    }
  };
}

const abstention = (code: string, reason: string): Opinion => ({ verdict: 'abstain', code, reason });

const textOf = (messages: ChatMessage[]): string => messages.map(({ content }) => content).join('\n');

/** Some servers cut a prompt to fit and say nothing. A word takes at least a token, so their count shows it. */
function wasCut(messages: ChatMessage[], tokensRead: number): boolean {
  const words = textOf(messages).match(/[\p{L}\p{M}\p{N}]+/gu)?.length ?? 0;
  return tokensRead >= SMALLEST_CONTEXT_TOKENS && tokensRead < words;
}
