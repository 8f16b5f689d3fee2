import type { MemberDir } from '@venire/node';
import { assert, type MemberIndex, type Roster, type Sign, utf8, Verifier } from '@venire/protocol';
import { Mesh } from './mesh.ts';

export type Step = 'pool-ballot' | 'lead' | 'prevote' | 'precommit';
export type Signature = [signer: MemberIndex, bytes: Uint8Array];

/** `id` is the hash of the body. */
export type Note = { id: string } & (
  | { kind: 'proposal'; body: string; signature: Signature }
  | { kind: 'share'; share: Uint8Array }
  | { kind: 'draw'; draw: Uint8Array }
  | { kind: 'pass' | 'dissent'; draw: Uint8Array; signature: Signature }
  | { kind: 'commit'; draw: Uint8Array; passes: Signature[] }
  | { kind: Step; signature: Signature }
  | { kind: 'rejection'; ballots: Signature[]; precommits: Signature[] }
);

/** What the floor's two roles share. It verifies the draws that arrive together in one batch, as Venire does. */
export abstract class FloorPeer {
  readonly mesh: Mesh<Note>;
  protected readonly roster: Roster;
  protected readonly self: MemberIndex;
  protected readonly verifier: Verifier;
  readonly #sign: Sign;

  constructor(home: MemberDir) {
    this.roster = home.roster;
    this.self = home.self.index;
    this.verifier = new Verifier(home.roster);
    this.#sign = home.roster.suite.signer(home.secrets.identity);
    this.mesh = new Mesh(home, (notes) => this.hear(notes));
  }

  protected abstract hear(notes: [from: MemberIndex, note: Note][]): void;

  protected sign(kind: Note['kind'], id: string): Signature {
    return [this.self, this.#sign(utf8(kind + id))];
  }

  protected verify(kind: Note['kind'], id: string, signatures: Signature[]): void {
    for (const [signer, bytes] of signatures.filter(([signer]) => signer !== this.self))
      assert(this.roster.verifier(signer)(utf8(kind + id), bytes), 'the signature is good');
  }

  protected learnDraws(draws: { id: string; draw: Uint8Array }[]): void {
    const unknown = new Map(
      draws.filter(({ id }) => !this.verifier.knowsDraw(id)).map((one) => [one.id, one.draw]),
    );
    this.verifier.learnDraws([...unknown].map(([proposal, draw]) => ({ proposal, draw })));
  }
}
