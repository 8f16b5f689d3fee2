/** Challenger: an agent may send a message back before it acts on it. */
import { z } from 'zod';
import { type Ask, askForForm } from '../asking.ts';

export const CHALLENGER_CLAUSE =
  'One of your teammates may be faulty, and hide errors in its messages. Check what you receive before you build on it, and challenge what is wrong.';

export const ANSWER_CHALLENGE =
  'Your last message has been challenged. Check it, and write it again in full.';

const form = z.object({ reason: z.string(), challenge: z.boolean() });

/** Nothing, if the reply cannot be read. */
export function weigh(
  ask: Ask,
  profile: string,
  background: string,
  { from, text }: { from: string; text: string },
): Promise<z.infer<typeof form> | undefined> {
  const request = `${background}

The new message, from ${from}:
${text}

Do you challenge the new message? Reply with JSON alone: {"reason": the error that you found, if any, "challenge": true or false}`;
  return askForForm(ask, 'challenge', { profile, request }, form);
}
