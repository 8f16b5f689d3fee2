import type { Finding } from './reference-verifier.ts';
import type { Dossier, Transcript } from './transcript.ts';

const poolCertificates = (transcript: Transcript, { header }: Dossier): Finding[] =>
  transcript.world.peers
    .flatMap((peer) => transcript.held(peer, header.id))
    .filter(({ path }) => path === 'pool');

/**
 * No proposal has two pool certificates with different tallies. Besides those that a peer holds, a certificate
 * counts as soon as the cabal could complete it: it hears every honest precommit, and may add its own at any time.
 */
export function* agreement(transcript: Transcript): Iterable<string> {
  const { cabal, notary } = transcript;
  for (const dossier of transcript.dossiers.values()) {
    const tallies = new Set(poolCertificates(transcript, dossier).map(({ tally }) => tally));
    const precommits = new Map<string, number>();
    for (const vote of dossier.statements.values()) {
      if (vote.kind !== 'precommit' || !vote.tally || cabal.has(vote.signer)) continue;
      const choice = `${vote.round}/${vote.tally}`;
      const honest = (precommits.get(choice) ?? 0) + 1;
      precommits.set(choice, honest);
      if (honest + cabal.auditors.length >= notary.quorum) tallies.add(vote.tally);
    }
    if (tallies.size > 1)
      yield `${transcript.title(dossier.header)} has certificates for ${tallies.size} tallies`;
  }
}

/** An outcome rests on an honest ballot; and when calm, honest auditors that agree get their way. */
export function* validity(transcript: Transcript): Iterable<string> {
  for (const dossier of transcript.dossiers.values()) {
    const verdicts = new Set<string>();
    for (const ballot of dossier.statements.values()) {
      if (ballot.kind === 'pool-ballot' && !transcript.cabal.has(ballot.signer)) verdicts.add(ballot.verdict);
    }
    const title = transcript.title(dossier.header);
    // The ledger's outcome, not the notary's: it is the one that the peer acts on.
    const outcomes = transcript
      .survivors('auditor')
      .flatMap(({ ledger }) => ledger.proposal(dossier.header.id)?.outcome ?? []);
    for (const outcome of new Set(outcomes)) {
      for (const [verdict, due] of [
        ['pass', 'accepted'],
        ['dissent', 'rejected'],
      ] as const) {
        if (outcome === due && !verdicts.has(verdict))
          yield `${title} was ${due} without an honest ${verdict}`;
        const unanimous = verdicts.size === 1 && verdicts.has(verdict);
        if (dossier.calm && unanimous && outcome !== due) {
          yield `${title} ended ${outcome} in the calm, although every honest ballot was a ${verdict}`;
        }
      }
    }
  }
}
