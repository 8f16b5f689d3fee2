import type { HttpBindings } from '@hono/node-server';
import type { GatewaySettings } from '@venire/cluster/gateway/home';
import { type Fields, fieldsOf } from '@venire/judges/records/shape';
import type { AgentPeer } from '@venire/peer';
import type { Log } from '@venire/peer/monitor/log';
import { type Claim, highestTier, InputError, type Output, type Tier, type Verdict } from '@venire/protocol';
import { deny } from './errors.ts';
import type { Seats } from './seats.ts';

/** One request from an agent that has shown its key, with what is needed to serve it. */
export interface Call {
  agent: string;
  client: Request;
  /** Fires when the client leaves. */
  signal: AbortSignal;
  settings: GatewaySettings;
  seats: Seats;
  log: Log;
  /** The audits that it has caused, for its span to link to. */
  proposals: string[];
}

export type Scope = { Bindings: HttpBindings; Variables: { call: Call } };

export async function bodyOf({
  client,
  settings: { maxRequestBytes },
}: Call): Promise<{ text: string; fields: Fields }> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  // The excess is read and dropped. A client that is cut off while it writes never sees the 413, and retries.
  for await (const chunk of client.body ?? []) {
    bytes += chunk.length;
    if (bytes <= maxRequestBytes) chunks.push(chunk);
  }
  if (bytes > maxRequestBytes) {
    throw deny('request_too_large', `A request may have ${maxRequestBytes} bytes (gateway.maxRequestBytes).`);
  }
  const text = new TextDecoder().decode(Buffer.concat(chunks));
  try {
    return { text, fields: fieldsOf(JSON.parse(text), 'its body') };
  } catch (error) {
    throw error instanceof SyntaxError ? new InputError('its body is not JSON') : error;
  }
}

interface Labels {
  run?: string;
  step?: string;
  tier?: Tier;
  signal?: AbortSignal;
}

export async function sendForAudit(
  call: Call,
  peer: AgentPeer,
  claim: Claim,
  labels: Labels,
): Promise<Verdict> {
  const verdict = await peer.sendClaim(claim, { ...labels, tier: tierFor(call, claim.output, labels.tier) });
  call.proposals.push(verdict.proposal);
  return verdict;
}

/** The agent's own tier still holds. Some clients run `transfer` for a call of `bank.transfer`. */
function tierFor({ settings }: Call, { calls }: Output, asked: Tier = 'direct'): Tier {
  const tiers = Object.entries(settings.tools).filter(([name]) =>
    calls.some(({ tool }) => tool === name || tool.endsWith(`.${name}`)),
  );
  return highestTier([asked, ...tiers.map(([, tier]) => tier)]);
}
