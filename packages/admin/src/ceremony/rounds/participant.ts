/** One auditor's part in one ceremony. It has no network, clock or disk. */
import { assert, endorse, fromHex, InputError, type RosterSpec, type Sign } from '@venire/protocol';
import { type DkgResult, seedOf, specMismatch } from './dkg-result.ts';
import type { Polynomial } from './frost.ts';
import type { CeremonyList } from './list.ts';
import {
  type Accusation,
  COMMITMENT,
  COMPLAINT,
  type Commitment,
  type Complaint,
  type Deal,
  SHARE,
  type Signed,
  type SignedDigest,
} from './statements.ts';

/** A `Polynomial`, which may live in another thread. */
export type AsyncPolynomial = {
  [Step in keyof Polynomial]: (
    ...args: Parameters<Polynomial[Step]>
  ) => ReturnType<Polynomial[Step]> | Promise<ReturnType<Polynomial[Step]>>;
};

/** A complaint can reveal a share, so it ends the ceremony for the auditor that makes it. */
export class ComplaintError extends Error {
  constructor(readonly complaint: Complaint) {
    super(`It complained (${complaint.body.kind}).`);
  }
}

export class Participant {
  #own?: Signed<Commitment>;
  #commitments: Signed<Commitment>[] = [];
  #digests: SignedDigest[] = [];
  #dealt: (string | null)[] = [];
  readonly #received = new Map<number, Deal['share']>();
  #result?: DkgResult;
  #share?: Uint8Array;
  #endorsement?: string;
  #wiped = false;

  constructor(
    readonly list: CeremonyList,
    readonly self: number,
    private readonly sign: Sign,
    private readonly polynomial: AsyncPolynomial,
  ) {}

  async commit(): Promise<Signed<Commitment>> {
    const commitment = await this.polynomial.commit();
    assert(!this.#own, 'an auditor commits once');
    this.#own = COMMITMENT.sign(this.list, this.self, commitment, this.sign);
    return this.#own;
  }

  /** Takes everyone's commitments, which the operator passes on and could have tampered with. */
  async deal(commitments: Signed<Commitment>[]): Promise<void> {
    const digests = commitments.map(COMMITMENT.signedDigestOf);
    if (!this.#isComplete(digests) || commitments[this.self]?.signature !== this.#own?.signature)
      throw new InputError('It was not shown one commitment of this ceremony from each auditor.');
    assert(this.#digests.length === 0, 'an auditor deals once');
    [this.#commitments, this.#digests] = [commitments, digests];
    const result = await this.polynomial.deal(commitments.map(({ body }) => body));
    this.#throwIfWiped();
    if ('culprit' in result)
      throw this.#complain({ kind: 'bad-commitment', commitment: this.#commitmentOf(result.culprit) });
    this.#dealt = result.shares;
  }

  /** Gives undefined until this auditor has dealt. The result is secret, and only for that recipient. */
  dealFor(recipient: number): Deal | undefined {
    const value = this.#dealt[recipient];
    if (!value) return undefined;
    return { share: SHARE.sign(this.list, this.self, { recipient, value }, this.sign), echo: this.#digests };
  }

  /** A deal that is not properly signed proves nothing to others, so it is refused without a complaint. */
  receive(dealer: number, { share, echo }: Deal): void {
    this.#throwIfWiped();
    const isOurs = share.signer === dealer && share.body.recipient === this.self;
    if (!isOurs || !SHARE.isGenuine(this.list, share) || !this.#isComplete(echo))
      throw new InputError('What it sent is not signed for this ceremony and this recipient.');
    for (const [auditor, first] of this.#digests.entries()) {
      const second = echo[auditor];
      if (second && second.digest !== first.digest)
        throw this.#complain({ kind: 'equivocation', first, second });
    }
    this.#received.set(dealer, share);
  }

  async combine(): Promise<DkgResult> {
    const shares = this.#digests.map((_, dealer) => this.#received.get(dealer));
    const others = this.list.auditors.length - 1;
    assert(this.#received.size === others, 'every share is in before they are combined');
    const result = await this.polynomial.combine(shares.map((share) => share?.body.value ?? null));
    this.#throwIfWiped();
    if ('culprit' in result) {
      const share = shares[result.culprit];
      assert(share, 'the culprit sent a share');
      throw this.#complain({ kind: 'bad-share', commitment: this.#commitmentOf(result.culprit), share });
    }
    const { share, ...keys } = result;
    this.#received.clear();
    this.#share = fromHex(share);
    this.#result = { ...keys, seed: seedOf(this.list, this.#digests) };
    return this.#result;
  }

  /** Signs only one roster, and only after `store` has returned, so that no roster depends on a share that is lost. */
  endorse(spec: RosterSpec, store: (poolKey: string, share: Uint8Array) => void): string {
    this.#throwIfWiped();
    if (!this.#result || !this.#share) throw new InputError('It has no share yet.');
    const mismatch = specMismatch(this.list, this.#result, spec);
    if (mismatch) throw new InputError(`In the proposed roster, ${mismatch}`);
    if (!this.#endorsement) store(this.#result.poolKey, this.#share);
    // Ed25519 is deterministic, so the same roster gives the same signature.
    const endorsement = endorse(spec, this.sign);
    this.#endorsement ??= endorsement;
    if (endorsement !== this.#endorsement) throw new InputError('It has endorsed another roster already.');
    return endorsement;
  }

  wipe(): void {
    this.#wiped = true;
    this.#share?.fill(0);
    this.#dealt = [];
    this.#received.clear();
    void this.polynomial.wipe();
  }

  #throwIfWiped(): void {
    if (this.#wiped) throw new InputError('It has left this ceremony.');
  }

  #isComplete(digests: SignedDigest[]): boolean {
    return (
      digests.length === this.list.auditors.length &&
      digests.every((signed, auditor) => signed.signer === auditor && COMMITMENT.isGenuine(this.list, signed))
    );
  }

  #commitmentOf(auditor: number): Signed<Commitment> {
    const commitment = this.#commitments[auditor];
    assert(commitment, `auditor ${auditor} has committed`);
    return commitment;
  }

  #complain(accusation: Accusation): ComplaintError {
    this.wipe();
    return new ComplaintError(COMPLAINT.sign(this.list, this.self, accusation, this.sign));
  }
}
