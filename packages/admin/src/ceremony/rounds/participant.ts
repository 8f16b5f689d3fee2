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

/** Ends the ceremony. A complaint can lay a share open, so whoever makes one never goes on. */
export class ComplaintError extends Error {
  constructor(readonly complaint: Complaint) {
    super(`It complained (${complaint.body.kind}).`);
  }
}

export class Participant {
  #own?: Signed<Commitment>;
  #commitments: Signed<Commitment>[] = [];
  #seals: SignedDigest[] = [];
  #dealt: (string | null)[] = [];
  readonly #received = new Map<number, Deal['share']>();
  #outcome?: DkgResult;
  #share?: Uint8Array;
  #endorsement?: string;
  #wiped = false;

  constructor(
    readonly list: CeremonyList,
    readonly self: number,
    private readonly sign: Sign,
    private readonly arithmetic: AsyncPolynomial,
  ) {}

  async commit(): Promise<Signed<Commitment>> {
    const commitment = await this.arithmetic.commit();
    assert(!this.#own, 'an auditor commits once');
    this.#own = COMMITMENT.sign(this.list, this.self, commitment, this.sign);
    return this.#own;
  }

  /** Takes everyone's commitments, which the operator passes on and could have tampered with. */
  async deal(commitments: Signed<Commitment>[]): Promise<void> {
    const seals = commitments.map((one) => COMMITMENT.signedDigestOf(one));
    if (!this.#isComplete(seals) || commitments[this.self]?.signature !== this.#own?.signature)
      throw new InputError('It was not shown one commitment of this ceremony from each auditor.');
    assert(this.#seals.length === 0, 'an auditor deals once');
    [this.#commitments, this.#seals] = [commitments, seals];
    const result = await this.arithmetic.deal(commitments.map(({ body }) => body));
    this.#demandAlive();
    if ('culprit' in result)
      throw this.#complain({ kind: 'bad-commitment', commitment: this.#commitmentOf(result.culprit) });
    this.#dealt = result.shares;
  }

  /** Nothing until it has dealt. Only that recipient may be given the parcel. */
  dealFor(recipient: number): Deal | undefined {
    const value = this.#dealt[recipient];
    if (!value) return undefined;
    return { share: SHARE.sign(this.list, this.self, { recipient, value }, this.sign), echo: this.#seals };
  }

  /** A parcel that is not properly signed proves nothing to others, so it is refused and not complained of. */
  receive(dealer: number, { share, echo }: Deal): void {
    this.#demandAlive();
    const isOurs = share.signer === dealer && share.body.recipient === this.self;
    if (!isOurs || !SHARE.isGenuine(this.list, share) || !this.#isComplete(echo))
      throw new InputError('What it sent is not signed for this ceremony and this recipient.');
    for (const [auditor, first] of this.#seals.entries()) {
      const second = echo[auditor];
      if (second && second.digest !== first.digest)
        throw this.#complain({ kind: 'equivocation', first, second });
    }
    this.#received.set(dealer, share);
  }

  async combine(): Promise<DkgResult> {
    const shares = this.#seals.map((_, dealer) => this.#received.get(dealer));
    assert(
      this.#received.size === this.list.auditors.length - 1,
      'every share is in before they are combined',
    );
    const result = await this.arithmetic.combine(shares.map((share) => share?.body.value ?? null));
    this.#demandAlive();
    if ('culprit' in result) {
      const share = shares[result.culprit];
      assert(share, 'the culprit sent a share');
      throw this.#complain({ kind: 'bad-share', commitment: this.#commitmentOf(result.culprit), share });
    }
    const { share, ...keys } = result;
    this.#received.clear();
    this.#share = fromHex(share);
    this.#outcome = { ...keys, seed: seedOf(this.list, this.#seals) };
    return this.#outcome;
  }

  /** Signs one set of terms, and only once `store` has returned: a roster must never outlive a share. */
  endorse(terms: RosterSpec, store: (poolKey: string, share: Uint8Array) => void): string {
    this.#demandAlive();
    if (!this.#outcome || !this.#share) throw new InputError('It has no share yet.');
    const departure = specMismatch(this.list, this.#outcome, terms);
    if (departure) throw new InputError(`In the terms, ${departure}`);
    if (!this.#endorsement) store(this.#outcome.poolKey, this.#share);
    // Ed25519 is deterministic, so the same terms give the same signature.
    const endorsement = endorse(terms, this.sign);
    this.#endorsement ??= endorsement;
    if (endorsement !== this.#endorsement) throw new InputError('It has endorsed other terms already.');
    return endorsement;
  }

  wipe(): void {
    this.#wiped = true;
    this.#share?.fill(0);
    this.#dealt = [];
    this.#received.clear();
    void this.arithmetic.wipe();
  }

  #demandAlive(): void {
    if (this.#wiped) throw new InputError('It has left this ceremony.');
  }

  #isComplete(seals: SignedDigest[]): boolean {
    return (
      seals.length === this.list.auditors.length &&
      seals.every((seal, auditor) => seal.signer === auditor && COMMITMENT.isGenuine(this.list, seal))
    );
  }

  #commitmentOf(auditor: number): Signed<Commitment> {
    const commitment = this.#commitments[auditor];
    assert(commitment, `auditor ${auditor} has committed`);
    return commitment;
  }

  #complain(charge: Accusation): ComplaintError {
    this.wipe();
    return new ComplaintError(COMPLAINT.sign(this.list, this.self, charge, this.sign));
  }
}
