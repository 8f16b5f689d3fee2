import { randomBytes, randomUUID } from 'node:crypto';
import type { HttpBindings } from '@hono/node-server';
import type { GatewaySettings } from '@venire/admin';
import { parseJson } from '@venire/judges';
import type { Audited, Log } from '@venire/node';
import { type Claim, highestTier, InputError, SALT_BYTES, type Tier } from '@venire/protocol';
import { type Fields, fieldsOf } from '@venire/records';
import type { Agents } from './agents.ts';
import { deny } from './errors.ts';
import type { Handles } from './handles.ts';
import { MAX_REQUEST_DEPTH, nestsDeeperThan } from './json.ts';
import { tierFor } from './tier.ts';

/** One request from an agent that has shown its key, with what is needed to serve it. */
export interface Call {
  agent: string;
  client: Request;
  /** Fires when the client leaves. */
  signal: AbortSignal;
  settings: GatewaySettings;
  agents: Agents;
  handles: Handles;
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
  if (nestsDeeperThan(MAX_REQUEST_DEPTH, text)) {
    throw new InputError(`its body is nested too deeply; the limit is ${MAX_REQUEST_DEPTH} levels`);
  }
  const json = parseJson(text);
  if (!json) throw new InputError('its body is not JSON');
  const fields = fieldsOf(json.value, 'its body');
  // Of two equal keys the upstream might take the one that we did not check.
  return { text: json.repeatsKey ? JSON.stringify(fields) : text, fields };
}

interface Labels {
  run?: string;
  step?: string;
  tier?: Tier;
  signal?: AbortSignal;
}

export async function sendForAudit(
  { agent, agents, settings, proposals }: Call,
  claim: Claim,
  { run = randomUUID(), step = randomUUID(), tier: asked = 'direct', signal }: Labels,
): Promise<Audited> {
  const topology = await agents.call(agent, 'topology', null, signal);
  // The agent's own tier still holds.
  const tier = highestTier([tierFor(topology, agent, claim.output, settings.tools), asked]);
  const salt = randomBytes(SALT_BYTES).toString('hex');
  const audited = await agents.call(agent, 'audit', { claim, run, step, tier, salt }, signal);
  proposals.push(audited.verdict.proposal);
  return audited;
}
