/** One question to a model, whose answer must be one JSON object of a given form. */
import { type ModelClient, readJsonReply } from '@venire/models';
import { z } from 'zod';

export interface ChatModel {
  client: ModelClient;
  maxTokens: number;
}

/** Null if the answer has another form. A call that fails throws, and so fails its query. */
export async function ask<T>(
  { client, maxTokens }: ChatModel,
  question: { system: string; user: string },
  schema: z.ZodType<T>,
): Promise<T | null> {
  const { text, finished } = await client.complete({
    messages: [
      { role: 'system', content: `${question.system}\nAnswer with that JSON object and nothing else.` },
      { role: 'user', content: question.user },
    ],
    temperature: 0,
    maxTokens,
    replySchema: { name: 'answer', schema: z.toJSONSchema(schema) },
  });
  if (!finished) return null;
  return readJsonReply(text, schema) ?? null;
}
