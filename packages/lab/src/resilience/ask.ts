/** How this study asks a model for text or for JSON. */
import { type ChatRequest, type Completion, findJsonObject, type ModelClient } from '@venire/models';
import { z } from 'zod';

export type Ask = (request: ChatRequest) => Promise<Completion>;

/** Every call uses temperature 0. A reasoning model's thinking is removed from its reply. */
export const askerOf =
  (client: ModelClient, maxTokens: number, signal: AbortSignal): Ask =>
  async (request) => {
    const completion = await client.complete({ ...request, temperature: 0, maxTokens }, signal);
    return { ...completion, text: completion.text.replace(/^\s*<think>.*?<\/think>\s*/s, '') };
  };

export const messagesOf = (profile: string, request: string): ChatRequest['messages'] => [
  { role: 'system', content: profile },
  { role: 'user', content: request },
];

/** Returns undefined if the reply holds no object of the given form. */
export async function askForJson<T>(
  ask: Ask,
  messages: ChatRequest['messages'],
  name: string,
  form: z.ZodType<T>,
): Promise<T | undefined> {
  const { $schema: _, ...schema } = z.toJSONSchema(form);
  const { text } = await ask({ messages, replySchema: { name, schema } });
  return findJsonObject(text, form);
}
