import {
  type Body,
  type Draft,
  type Header,
  highestTier,
  makeBody,
  type Signer,
  WIRE_VERSION,
} from '@venire/protocol';

/** Signs a draft as a producer's core would, but with none of its checks and any number. A null number means `direct`. */
export function signDraft(
  signer: Signer,
  draft: Draft,
  number: number | null,
): { header: Header; body: Body } {
  const { roster, self } = signer;
  const { recipients, run, step, parents, tier, task, request, evidence, output, salt } = draft;
  const body = makeBody({ task, request, evidence, output }, salt);
  const header = signer.sign('header', {
    version: WIRE_VERSION,
    roster: roster.id,
    epoch: roster.terms.epoch,
    number,
    recipients,
    run,
    step,
    parents,
    tier: number === null ? 'direct' : highestTier(['sentry', tier, roster.tierFor(self, recipients)]),
    body: body.digest,
  });
  return { header, body };
}
