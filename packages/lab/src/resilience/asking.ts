/** How this study asks a model: for text, or for a form that is filled in. */
import { type ChatRequest, type Completion, findJsonObject, type ModelClient } from '@venire/models';
import { z } from 'zod';

export type Ask = (request: ChatRequest) => Promise<Completion>;

export interface Prompt {
  profile: string;
  request: string;
}

/** Every call is at temperature 0. What a reasoning model thinks first is no part of what it says. */
export const askerOf =
  (client: ModelClient, maxTokens: number, signal: AbortSignal): Ask =>
  async (request) => {
    const completion = await client.complete({ ...request, temperature: 0, maxTokens }, signal);
    return { ...completion, text: completion.text.replace(/^\s*<think>.*?<\/think>\s*/s, '') };
  };

const messagesOf = ({ profile, request }: Prompt): ChatRequest['messages'] => [
  { role: 'system', content: profile },
  { role: 'user', content: request },
];

export const askForText = async (ask: Ask, prompt: Prompt): Promise<string> =>
  (await ask({ messages: messagesOf(prompt) })).text;

/** Nothing, if the reply does not hold the form. */
export async function askForForm<T>(
  ask: Ask,
  name: string,
  prompt: Prompt,
  form: z.ZodType<T>,
): Promise<T | undefined> {
  const { $schema: _, ...schema } = z.toJSONSchema(form);
  const { text } = await ask({ messages: messagesOf(prompt), replySchema: { name, schema } });
  return findJsonObject(text, form);
}

/** A task and the messages so far, for one who is to check the next. */
export const backgroundOf = (task: string, messages: readonly { from: string; text: string }[]): string =>
  [`The team's task:\n${task}`, ...messages.map(({ from, text }) => `Earlier, from ${from}:\n${text}`)].join(
    '\n\n',
  );

/** The pool's judges know this too. Without it, a checker would hold a plan or a review to the whole task. */
export const briefOf = (
  agent: string,
  profile: string | undefined,
  instruction: string | undefined,
): string =>
  [
    profile && `The profile of ${agent}:\n${profile}`,
    instruction && `What ${agent} was asked for:\n${instruction}`,
  ]
    .filter(Boolean)
    .join('\n\n');
