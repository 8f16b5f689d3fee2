import type { Transcript } from './transcript.ts';

/** No honest peer has sent two statements for one slot, noticed or not, and no peer holds a proof that one has. */
export function* accountability(transcript: Transcript): Iterable<string> {
  const { coalition, world } = transcript;
  const filled = new Set<string>();
  for (const { header, statements } of transcript.histories.values()) {
    for (const statement of [header, ...statements.values()]) {
      if (coalition.has(statement.signer)) continue;
      const round = 'round' in statement ? ` in round ${statement.round}` : '';
      const slot = statement === header ? `number ${header.number}` : `${transcript.title(header)}${round}`;
      const charge = `${transcript.name(statement.signer)} signed two ${statement.kind}s for ${slot}`;
      if (filled.has(charge)) yield charge;
      filled.add(charge);
    }
  }
  for (const { index, ledger } of world.peers) {
    for (const accused of ledger.faults().keys()) {
      if (!coalition.has(accused))
        yield `${transcript.name(index)} holds a proof against ${transcript.name(accused)}`;
    }
  }
}
