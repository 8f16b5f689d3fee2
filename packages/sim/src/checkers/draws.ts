import type { Dossier, Transcript } from './transcript.ts';

/** The cabal's shares and those that honest auditors have sent make a quorum. */
export const isComputable = ({ notary, cabal }: Transcript, { shares }: Dossier): boolean =>
  shares.size + cabal.auditors.length >= notary.quorum;

/** One proposal has one draw, one number has one proposal with a draw, and nobody knows a draw early. */
export function* fairDraw(transcript: Transcript): Iterable<string> {
  const { notary, cabal, world } = transcript;
  const drawnNumbers = new Set<string>();
  for (const dossier of transcript.dossiers.values()) {
    const { header, draws, shares } = dossier;
    const title = transcript.title(header);
    const draw = notary.draw(header.id);
    for (const [seen, sentries] of draws) {
      const right = seen === draw.toString('hex') && String(sentries) === String(notary.sentries(header.id));
      if (!right) yield `${title} has a second draw`;
    }

    // The attack itself: combine all that was to be had while f or fewer honest auditors held the proposal.
    const early = cabal.shares(header.id);
    for (const [auditor, { share, holders }] of shares)
      if (holders <= notary.faults) early.set(auditor, share);
    const guess = early.size > 0 && world.roster.suite.combine(early);
    if (guess && draw.equals(guess))
      yield `the draw of ${title} was known before f + 1 honest auditors held it`;

    if (!isComputable(transcript, dossier)) continue;
    const number = `${header.signer}/${header.number}`;
    if (drawnNumbers.has(number)) yield `${title} is the second proposal with a draw for its number`;
    drawnNumbers.add(number);
  }
}

/** A proposal whose draw anyone can compute ends in a certificate. */
export function* noFreeDraw(transcript: Transcript): Iterable<string> {
  const auditors = transcript.survivors('auditor');
  for (const dossier of transcript.dossiers.values()) {
    const { header } = dossier;
    const certified = auditors.some((auditor) => transcript.held(auditor, header.id).length > 0);
    if (!certified && isComputable(transcript, dossier)) {
      yield `${transcript.title(header)} had its draw, and no honest auditor holds a certificate for it`;
    }
  }
}

/** Bias shows only over many runs. A draw is captured when the cabal has every seat. */
export interface Captures {
  /** Those in which the cabal had enough auditors to fill the seats. */
  draws: number;
  captured: number;
  /** The sum of C(c,k) / C(N,k) over those draws. */
  expected: number;
}

export function countCaptures(transcript: Transcript): Captures {
  const { notary, cabal, world } = transcript;
  const { auditors, policy } = world.roster.terms;
  let chance = 1;
  for (let seat = 0; seat < policy.sentries; seat++) {
    chance *= Math.max(0, cabal.auditors.length - seat) / (auditors.length - seat);
  }
  const drawn = [...transcript.dossiers.values()].filter(
    (one) => chance > 0 && isComputable(transcript, one),
  );
  const captured = drawn.filter(({ header }) =>
    notary.sentries(header.id).every((sentry) => cabal.has(sentry)),
  );
  return { draws: drawn.length, captured: captured.length, expected: chance * drawn.length };
}
