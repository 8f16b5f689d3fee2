import type { MemberDir } from '@venire/node';
import { assert, digest, drawMessage, leaderOf, type MemberIndex, type Sign, utf8 } from '@venire/protocol';
import { LRUCache } from 'lru-cache';
import { TELLTALE } from '../outputs.ts';
import { FloorPeer, type Note, type Signature, type Step } from './peer.ts';

interface Case {
  producer?: MemberIndex;
  bad?: boolean;
  summoned: boolean;
  cast: Set<Step | 'rejection'>;
  votes: Record<Step, Signature[]>;
}

const newCase = (): Case => ({
  summoned: false,
  cast: new Set(),
  votes: { 'pool-ballot': [], lead: [], prevote: [], precommit: [] },
});

export class FloorAuditor extends FloorPeer {
  readonly #cases = new LRUCache<string, Case>({ max: 1024, memoMethod: newCase });
  readonly #others = this.roster.auditors.filter((auditor) => auditor !== this.self);
  readonly #signShare: Sign;

  constructor(home: MemberDir) {
    super(home);
    assert(home.secrets.share, 'an auditor has a share');
    this.#signShare = home.roster.suite.shareSigner(home.secrets.share);
  }

  protected hear(notes: [MemberIndex, Note][]): void {
    this.learnDraws(notes.flatMap(([, note]) => ('draw' in note ? note : [])));
    for (const [from, note] of notes) {
      const current = this.#cases.memo(note.id);
      this.#take(from, note, current);
      if (current.summoned) this.#vote(note.id, current);
    }
  }

  #take(from: MemberIndex, note: Note, current: Case): void {
    const { id } = note;
    if ('draw' in note) this.verifier.draw(id, note.draw);
    switch (note.kind) {
      case 'proposal':
        assert(digest('body', utf8(note.body)) === id, 'the body is the one that was signed');
        this.verify('proposal', id, [note.signature]);
        current.producer = from;
        current.bad = note.body.includes(TELLTALE);
        this.mesh.send([from], { kind: 'share', id, share: this.#signShare(drawMessage(this.roster, id)) });
        break;
      case 'draw': {
        const kind = current.bad ? 'dissent' : 'pass';
        const ballot: Note = { kind, id, draw: note.draw, signature: this.sign(kind, id) };
        this.mesh.send(current.bad ? this.#others : [from], ballot);
        current.summoned ||= kind === 'dissent';
        break;
      }
      case 'dissent':
        if (!current.summoned) this.verify('dissent', id, [note.signature]);
        current.summoned = true;
        break;
      case 'commit':
        this.verify('pass', id, note.passes);
        break;
      case 'pool-ballot':
      case 'lead':
      case 'prevote':
      case 'precommit':
        // A quorum of each is all that it needs.
        if (current.votes[note.kind].length >= this.roster.quorum) break;
        this.verify(note.kind, id, [note.signature]);
        current.votes[note.kind].push(note.signature);
    }
  }

  /** One round of Tendermint in which nothing goes wrong. */
  #vote(id: string, { producer, cast, votes }: Case): void {
    if (producer === undefined) return;
    const quorate = (step: Step): boolean => votes[step].length >= this.roster.quorum;
    const castOnce = (kind: Step): void => {
      if (cast.has(kind)) return;
      const signature = this.sign(kind, id);
      cast.add(kind);
      votes[kind].push(signature);
      this.mesh.send(this.#others, { kind, id, signature });
    };
    castOnce('pool-ballot');
    if (quorate('pool-ballot') && leaderOf(this.roster, id, 0) === this.self) castOnce('lead');
    if (quorate('pool-ballot') && votes.lead.length > 0) castOnce('prevote');
    if (quorate('prevote')) castOnce('precommit');
    if (quorate('precommit') && quorate('pool-ballot') && !cast.has('rejection')) {
      cast.add('rejection');
      const [ballots, precommits] = [votes['pool-ballot'], votes.precommit];
      this.mesh.send([producer], { kind: 'rejection', id, ballots, precommits });
    }
  }
}
