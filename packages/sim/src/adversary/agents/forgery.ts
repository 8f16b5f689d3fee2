import { type Body, type Draft, type Header, highestTier, makeBody, type Signer } from '@venire/protocol';

/** Signs a draft as a producer's core would, but with none of its checks and any number. With none it is `direct`. */
export function signDraft(
  signer: Signer,
  draft: Draft,
  number: number | null,
): { header: Header; body: Body } {
  const { roster, self } = signer;
  const { recipients, run, step, parents, tier, task, request, evidence, output, salt } = draft;
  const body = makeBody({ task, request, evidence, output }, salt);
  const header = signer.sign('header', {
    ...{ version: 1, roster: roster.id, epoch: roster.terms.epoch, number, recipients, run, step, parents },
    tier: number === null ? 'direct' : highestTier(['sentry', tier, roster.tierFor(self, recipients)]),
    body: body.digest,
  });
  return { header, body };
}
