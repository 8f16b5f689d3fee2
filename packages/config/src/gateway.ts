/** The `gateway` section of `venire.yaml`. */
import { endpointSchema } from '@venire/models';
import { type Policy, TIERS } from '@venire/protocol';
import { z } from 'zod';
import { addressOf, LOOPBACK } from './address.ts';

/** The gateway's name among the peers, and its folder's. */
export const GATEWAY = 'gateway';

export const picksPort = (gateway?: GatewayConfig): boolean => addressOf(gateway?.listen ?? '')?.port === 0;

const LISTEN_ADVICE = 'give an address and a port, such as "127.0.0.1:8787"';

const { baseUrl, apiKeyEnv, timeoutMs } = endpointSchema.shape;

export const gatewaySchema = z.strictObject({
  listen: z
    .union([z.string(), z.int()], LISTEN_ADVICE)
    .transform(String)
    .refine(addressOf, LISTEN_ADVICE)
    .default(`${LOOPBACK}:8787`),
  /** Without one, the gateway serves only its own audit routes. */
  upstream: z
    .strictObject({
      baseUrl,
      apiKeyEnv,
      // Under the 300 s after which a client that has had no headers silently asks again.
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
  /** Requests that one agent may have under way. */
  concurrency: z.int().min(1).max(1024).default(64),
});

export type GatewayConfig = z.output<typeof gatewaySchema>;

/** Why this gateway cannot serve a roster that has this policy. */
export function gatewayFlaw(policy: Policy, { upstream }: GatewayConfig): string | undefined {
  if (policy.onReject === 'correct')
    return 'the roster\'s onReject is "correct", which needs a declared workflow';
  return upstream && policy.attestedEvidence
    ? 'the roster demands receipts, and a conversation carries none'
    : undefined;
}
