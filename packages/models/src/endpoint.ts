/** Where a model is served, as a user configures it. */
import { InputError } from '@venire/protocol';
import { z } from 'zod';

const HOUR_MS = 3_600_000;

function isPlainHttpUrl(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, username, password, search, hash } = new URL(text);
  return /^https?:$/.test(protocol) && [username, password, search, hash].every((part) => part === '');
}

const URL_ADVICE =
  'give the address of an OpenAI-compatible server, such as "http://127.0.0.1:8080/v1", with no password or query in it';

export const endpointSchema = z.strictObject({
  model: z.string({ error: 'give the name that the server knows the model by' }).min(1),
  // It has no default, so that no output goes to a host that the user did not name.
  baseUrl: z.string({ error: URL_ADVICE }).refine(isPlainHttpUrl, URL_ADVICE),
  apiKeyEnv: z
    .string()
    .regex(/^[A-Za-z_]\w*$/, 'give the name of the environment variable that holds the key, not the key')
    .optional(),
  /** One deadline for a call and all its retries. */
  timeoutMs: z.int().min(1).max(HOUR_MS).default(30_000),
});

export type Endpoint = z.output<typeof endpointSchema>;
export type Environment = Record<string, string | undefined>;

/** The key, or nothing for a server that was configured without one. */
export function apiKeyOf({ apiKeyEnv, model }: Endpoint, env: Environment): string | undefined {
  if (apiKeyEnv === undefined) return undefined;
  const key = env[apiKeyEnv]?.trim();
  if (!key) {
    throw new InputError(
      `${apiKeyEnv} is not set. Export the key for ${model}, or remove apiKeyEnv if its server needs none.`,
    );
  }
  // `fetch` would refuse such a header too, but its error quotes the value.
  if (!/^[!-~]+$/.test(key)) {
    throw new InputError(`${apiKeyEnv} holds a space or another character that no key has. Export it again.`);
  }
  return key;
}
