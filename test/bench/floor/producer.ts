import { randomUUID } from 'node:crypto';
import { assert, digest, type MemberIndex, utf8 } from '@venire/protocol';
import { EVIDENCE, outputOf, TASK } from '../outputs.ts';
import { FloorPeer, type Note, type Signature } from './peer.ts';

interface Audit {
  shares: Map<MemberIndex, Uint8Array>;
  passes: Signature[];
  end(ending: string): void;
}

export class FloorProducer extends FloorPeer {
  readonly #audits = new Map<string, Audit>();

  audit(bad: boolean): Promise<string> {
    const body = JSON.stringify([randomUUID(), TASK, EVIDENCE, outputOf(bad)]);
    const id = digest('body', utf8(body));
    this.mesh.send(this.roster.auditors, {
      kind: 'proposal',
      id,
      body,
      signature: this.sign('proposal', id),
    });
    return new Promise((end) => this.#audits.set(id, { shares: new Map(), passes: [], end }));
  }

  protected hear(notes: [MemberIndex, Note][]): void {
    const draws = notes.flatMap(([from, note]) => this.#take(from, note) ?? []);
    this.learnDraws(draws);
    for (const { id, draw } of draws)
      this.mesh.send(this.verifier.draw(id, draw).sentries, { kind: 'draw', id, draw });
  }

  /** Gives the draw that a share completes. */
  #take(from: MemberIndex, note: Note): { id: string; draw: Uint8Array } | undefined {
    const { roster } = this;
    const { id } = note;
    const audit = this.#audits.get(id);
    if (!audit) return undefined;
    if (note.kind === 'share' && audit.shares.set(from, note.share).size === roster.quorum) {
      const draw = roster.suite.combine(audit.shares);
      assert(draw, 'the shares are points');
      return { id, draw };
    }
    if (note.kind === 'pass') {
      this.verify('pass', id, [note.signature]);
      if (audit.passes.push(note.signature) < roster.policy.sentries) return undefined;
      this.mesh.send(roster.auditors, { kind: 'commit', id, draw: note.draw, passes: audit.passes });
      this.#audits.delete(id);
      audit.end('committed by sentry');
    }
    if (note.kind === 'rejection') {
      this.verify('pool-ballot', id, note.ballots);
      this.verify('precommit', id, note.precommits);
      this.#audits.delete(id);
      audit.end('rejected by pool');
    }
    return undefined;
  }
}
