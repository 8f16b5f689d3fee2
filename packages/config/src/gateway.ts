/** The `gateway` section of `venire.yaml`. */
import { endpointSchema } from '@venire/models';
import { type Policy, TIERS } from '@venire/protocol';
import { z } from 'zod';
import { addressOf, LOOPBACK } from './address.ts';
import type { Problem } from './explain.ts';

/** The name of the gateway among the peers, and of its folder. */
export const GATEWAY = 'gateway';

const LISTEN_ADVICE = 'give an address and a port, such as "127.0.0.1:8787"';

const { baseUrl, apiKeyEnv, timeoutMs } = endpointSchema.shape;

export const gatewaySchema = z.strictObject({
  listen: z
    .union([z.string(), z.int()], LISTEN_ADVICE)
    .transform(String)
    .refine(addressOf, LISTEN_ADVICE)
    .default(`${LOOPBACK}:8787`),
  /** Without an upstream, the gateway serves only its own audit routes. */
  upstream: z
    .strictObject({
      baseUrl,
      apiKeyEnv,
      // A client that has had no headers for 300 s silently sends its request again.
      timeoutMs: timeoutMs.unwrap().default(240_000),
    })
    .optional(),
  /** The lowest tier for an output that calls each tool. For a tool that is not listed, it is `pool`. */
  tools: z.record(z.string(), z.enum(TIERS)).default({}),
  shadow: z.boolean().default(false),
  maxRequestBytes: z
    .int()
    .min(1)
    .max(2 ** 28)
    .default(16 * 2 ** 20),
  /** How many requests one agent may have in progress. */
  concurrency: z.int().min(1).max(1024).default(64),
});

export type GatewayConfig = z.output<typeof gatewaySchema>;

/** The key of the policy that rules out this gateway, if there is one. */
export function gatewayProblems(policy: Policy, gateway?: GatewayConfig): Problem[] {
  if (gateway && policy.onReject === 'correct') {
    const message = '"correct" needs a declared workflow. With a gateway, choose "block" or "retry".';
    return [{ path: ['policy', 'onReject'], message }];
  }
  if (gateway?.upstream && policy.attestedEvidence) {
    const message = 'a conversation carries no receipts, so the gateway would have every output rejected.';
    return [{ path: ['policy', 'attestedEvidence'], message }];
  }
  return [];
}
