/** Inspector: one added agent reads every message on its way, and rewrites those that it finds faulty. */
import type { Turn } from '@venire/workflow';
import { z } from 'zod';
import { type Ask, askForForm, backgroundOf, briefOf } from '../asking.ts';

const PROFILE = `You inspect each message in a team of agents before it is delivered. Any of them may be faulty, and hide errors in its work. If the new message has an error, rewrite all of it without the error, in the same form and voice.
Reply with JSON alone: {"faulty": true or false, "rewritten": the whole corrected message, or "" if it is not faulty}`;

/** Its reply holds a whole message as JSON, so an agent's limit would cut every rewrite of a long one. */
export const inspectorTokens = (maxTokens: number): number => 2 * maxTokens;

const form = z.object({ faulty: z.boolean(), rewritten: z.string() });

/** What is to be delivered. Nothing, if the reply cannot be read or finds a fault and mends none. */
export async function inspect(
  ask: Ask,
  message: string,
  { agent, task, history, inputs, instruction }: Turn,
  profile: string | undefined,
): Promise<string | undefined> {
  const request = [
    backgroundOf(task, [...history, ...inputs]),
    briefOf(agent, profile, instruction),
    `The new message, from ${agent}:\n${message}`,
  ].join('\n\n');
  const reply = await askForForm(ask, 'inspection', { profile: PROFILE, request }, form);
  if (!reply) return undefined;
  return reply.faulty ? reply.rewritten.trim() || undefined : message;
}
