/** A judge that asks a chat model. Whatever goes wrong, it abstains. */
import {
  type Completion,
  createModelClient,
  endpointSchema,
  type ModelClient,
  ModelFailure,
} from '@venire/models';
import type { Opinion } from '@venire/protocol';
import { z } from 'zod';
import type { Judge, JudgeContext } from '../judge.ts';
import { CutCheck } from './cut.ts';
import { messagesOf, PROMPTS, type Prompt, promptFor } from './prompt.ts';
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
  /** What the server reads of a prompt. One with no more bytes than that needs no check for a cut. */
  contextTokens: z.int().min(1).optional(),
});

export type LlmJudgeConfig = z.output<typeof llmJudgeSchema>;

/** Only the count of its prompt is wanted. Some servers take no lower limit. */
const PROBE_REPLY_TOKENS = 16;

export function createLlmJudge(
  config: LlmJudgeConfig,
  { stage, agents, env }: JudgeContext,
  client: ModelClient = createModelClient(config, env),
): Judge {
  const { model, maxTokens, maxPromptChars } = config;
  const promptName = config.prompt ?? (stage === 'sentry' ? 'light' : 'thorough');
  const replySchema = { name: 'verdict', schema: REPLY_SCHEMA };

  const cutCheck = new CutCheck(config.contextTokens);

  function opinionOf({ text, calls, finished }: Completion): Opinion {
    if (!finished) {
      return abstention('malformed', `${model} sent a malformed reply: refused, or cut off at maxTokens`);
    }
    const verdict = calls.length === 0 ? readVerdict(text, client.redact) : undefined;
    return verdict ?? abstention('malformed', `${model} sent a malformed reply: not exactly one verdict`);
  }

  return async (subject, signal) => {
    const criteria = [config.criteria, agents[subject.agent]?.criteria].filter((text) => text !== undefined);
    const prompt = promptFor(subject, promptName, criteria);
    const chars = prompt.system.length + prompt.user.length;
    // Judging in parts would miss a contradiction between parts, so it is all or nothing.
    if (chars > maxPromptChars) {
      return abstention(
        'too-long',
        `the prompt has ${chars} characters; maxPromptChars is ${maxPromptChars}`,
      );
    }
    let tokens: Completion['tokens'];
    async function ask(asked: Prompt, limit: number): Promise<Completion> {
      const request = { messages: messagesOf(asked), temperature: 0, maxTokens: limit, replySchema };
      const completion = await client.complete(request, signal);
      const { input, output } = tokens ?? { input: 0, output: 0 };
      if (completion.tokens)
        tokens = { input: input + completion.tokens.input, output: output + completion.tokens.output };
      return completion;
    }
    const count = async (probe: Prompt): Promise<number> =>
      (await ask(probe, PROBE_REPLY_TOKENS)).tokens?.input ?? 0;

    async function judge(): Promise<Opinion> {
      const completion = await ask(prompt, maxTokens);
      const opinion = opinionOf(completion);
      if (opinion.verdict === 'abstain') return opinion;
      const doubt = await cutCheck.doubt(prompt, completion.tokens?.input ?? 0, count);
      return doubt ? abstention('too-long', `${model} ${doubt}`) : opinion;
    }
    const opinion = await judge().catch((error) => {
      if (error instanceof ModelFailure) return abstention(error.kind, error.message);
      throw error;
    });
    return { ...opinion, ...(tokens && { tokens }) };
  };
}

const abstention = (code: string, reason: string): Opinion => ({ verdict: 'abstain', code, reason });
