import { apiKeyOf, type Endpoint, endpointSchema } from '@venire/models';
import { InputError } from '@venire/protocol';

export interface EndpointOptions {
  model?: string;
  baseUrl?: string;
  apiKeyEnv?: string;
  timeoutMs?: number;
}

/** The model server that the options name, if any. It checks the API key too, so that a run fails before it starts. */
export function endpointOf({ model, baseUrl, apiKeyEnv, timeoutMs }: EndpointOptions): Endpoint | undefined {
  if ((model ?? baseUrl ?? apiKeyEnv) === undefined) return undefined;
  const { data, error } = endpointSchema.safeParse({ model, baseUrl, apiKeyEnv, timeoutMs });
  if (error) {
    const flagOf = (key: unknown): string => `--${String(key).replace(/[A-Z]/g, '-$&').toLowerCase()}`;
    throw new InputError(
      error.issues.map(({ path, message }) => `${flagOf(path[0])}: ${message}.`).join('\n'),
    );
  }
  apiKeyOf(data, process.env);
  return data;
}
