import type { Context } from '../core/context.ts';
import { type FaultProof, proveFault } from '../fault.ts';
import type { MemberIndex } from '../roster/roster.ts';
import type { Statement } from '../wire/statement.ts';

/** The peers that are proved faulty. One proof each is enough, which bounds what a faulty peer can make us store. */
export class Faults {
  readonly #proofs: Map<MemberIndex, Uint8Array>;

  constructor(
    private readonly context: Context,
    private readonly onProved: (accused: MemberIndex) => void,
  ) {
    this.#proofs = context.ledger.faults();
  }

  get proved(): MemberIndex[] {
    return [...this.#proofs.keys()];
  }

  has(member: MemberIndex): boolean {
    return this.#proofs.has(member);
  }

  compare(first: Statement, second: Statement): void {
    const proof = this.has(first.signer) ? undefined : proveFault(first, second);
    if (proof) this.learn(proof);
  }

  learn(proof: FaultProof): void {
    const { accused, bytes } = proof;
    if (this.has(accused)) return;
    this.#proofs.set(accused, bytes);
    this.context.store({ kind: 'fault', accused, bytes });
    this.context.emit({ kind: 'fault', accused });
    this.context.send(this.context.otherAuditors, { kind: 'fault', proof });
    this.onProved(accused);
  }

  tell(auditor: MemberIndex): void {
    for (const bytes of this.#proofs.values())
      this.context.send(auditor, { kind: 'fault', proof: { bytes } });
  }
}
