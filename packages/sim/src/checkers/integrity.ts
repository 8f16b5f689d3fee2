import { hash } from 'node:crypto';
import { encodeOutput, type Path } from '@venire/protocol';
import { tagged } from './reference-verifier.ts';
import type { TakenDelivery, Transcript } from './transcript.ts';

const STRENGTH: Record<Path, number> = { direct: 0, sentry: 1, pool: 2 };

/** An honest recipient takes nothing without what the tier demands, and nothing twice. */
export function* integrity(transcript: Transcript): Iterable<string> {
  const steps = new Set<string>();
  for (const delivery of transcript.taken) {
    const { header } = delivery.certificate;
    const step = JSON.stringify([delivery.agent, header.signer, header.run, header.step]);
    const flaw = steps.has(step) ? 'for a step that it had taken' : flawIn(transcript, delivery);
    steps.add(step);
    if (flaw) yield `${transcript.name(delivery.agent)} took ${transcript.title(header)} ${flaw}`;
  }
}

function flawIn({ reference, world }: Transcript, delivery: TakenDelivery): string | undefined {
  const { agent, certificate, body, rejection } = delivery;
  const { roster } = world;
  const { header } = certificate;
  const [producer, recipient] = [roster.agent(header.signer), roster.agent(agent)];
  const { path, flaw, outcome } = reference.read(certificate.bytes);
  if (flaw) return `on a certificate that ${flaw}`;
  if (outcome !== 'accepted' || rejection) return 'although the pool had not accepted it';
  for (const tier of [producer.tier, recipient.demands]) {
    if (Math.min(STRENGTH[path], STRENGTH[header.tier]) < STRENGTH[tier]) return `below tier ${tier}`;
  }
  if (!header.recipients.includes(agent)) return 'although it was addressed to others';
  if (!roster.spec.edges.some(([from, to]) => from === producer.name && to === recipient.name)) {
    return 'along no edge';
  }
  if (!body.request && roster.spec.agents.some(({ requester }) => requester)) return 'with an unsigned task';
  const { salt, context } = body.opening;
  const outputHash = hash('sha256', tagged('output', encodeOutput(body.output)), 'buffer');
  const digest = hash('sha256', tagged('body', salt, Buffer.from(context, 'hex'), outputHash));
  return digest === header.body ? undefined : 'with another body than was signed';
}
