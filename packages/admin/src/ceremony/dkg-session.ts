/** An auditor's part in one ceremony: its `Participant`, with a network, a disk and a deadline. */
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type RpcEndpoint, storeShare } from '@venire/node';
import { InputError, messageOf, type RosterSpec } from '@venire/protocol';
import { type Notify, retryCall } from '../wait.ts';
import type { DkgResult } from './rounds/dkg-result.ts';
import { auditorAt, type CeremonyList } from './rounds/list.ts';
import { ComplaintError, type Participant } from './rounds/participant.ts';
import type { Commitment, Deal, Signed } from './rounds/statements.ts';
import { FETCH_DEAL, type Progress } from './routes.ts';

/** How long a call waits for its step before it answers that the work goes on. */
const HOLD_MS = 1000;

export class DkgSession {
  readonly list: CeremonyList;
  readonly #left = new AbortController();
  readonly #lacking = new Set<number>();
  #committing?: Promise<Signed<Commitment>>;
  #dealing?: Promise<null>;
  #combining?: Promise<DkgResult>;

  constructor(
    private readonly rpc: RpcEndpoint,
    private readonly participant: Participant,
    private readonly log: Notify,
  ) {
    const { list } = participant;
    this.list = list;
    const stopAdmitting = rpc.admit(list.auditors.map(({ key }) => key));
    const deadline = setTimeout(() => this.leave('its deadline passed'), list.deadlineMs).unref();
    setMaxListeners(0, this.#left.signal);
    this.#left.signal.addEventListener('abort', () => {
      clearTimeout(deadline);
      stopAdmitting();
      participant.wipe();
    });
  }

  commit(): Promise<Progress<Signed<Commitment>>> {
    return this.#progressOf(() => (this.#committing ??= this.participant.commit()));
  }

  deal(commitments: Signed<Commitment>[]): Promise<Progress<null>> {
    return this.#progressOf(() => (this.#dealing ??= this.participant.deal(commitments).then(() => null)));
  }

  combine(): Promise<Progress<DkgResult>> {
    return this.#progressOf(
      () => (this.#combining ??= this.#collect().then(() => this.participant.combine())),
    );
  }

  endorse(spec: RosterSpec): Progress<string> {
    this.#left.signal.throwIfAborted();
    const store = (poolKey: string, share: Uint8Array): void =>
      storeShare(this.rpc.nodeDir.dir, poolKey, share);
    return { state: 'done', result: this.participant.endorse(spec, store) };
  }

  dealFor(key: string): Deal {
    const deal = this.participant.dealFor(this.list.auditors.findIndex((one) => one.key === key));
    if (!deal) throw new InputError('It has no share for the caller.');
    return deal;
  }

  /** Forgets every secret but a share that it has endorsed, which a signed roster may depend on. */
  leave(reason: string): void {
    if (this.#left.signal.aborted) return;
    this.#left.abort(new InputError(`It has left this ceremony: ${reason}.`));
    this.log(`left the key ceremony ${this.list.id.slice(0, 8)}: ${reason}`);
  }

  async #progressOf<Result>(step: () => Promise<Result>): Promise<Progress<Result>> {
    this.#left.signal.throwIfAborted();
    try {
      return await Promise.race([
        step().then((result) => ({ state: 'done' as const, result })),
        sleep(HOLD_MS).then(() => ({ state: 'working' as const, lacking: [...this.#lacking] })),
      ]);
    } catch (error) {
      if (error instanceof ComplaintError) return { state: 'complained', complaint: error.complaint };
      this.leave(messageOf(error).replace(/\.$/, ''));
      throw this.#left.signal.reason;
    }
  }

  async #collect(): Promise<void> {
    if (!this.#dealing) throw new InputError('It has not been shown the commitments.');
    await this.#dealing;
    for (const dealer of this.list.auditors.keys())
      if (dealer !== this.participant.self) this.#lacking.add(dealer);
    await Promise.all([...this.#lacking].map((dealer) => this.#fetchFrom(dealer)));
  }

  async #fetchFrom(dealer: number): Promise<void> {
    const { signal } = this.#left;
    const auditor = auditorAt(this.list, dealer);
    const fetchDeal = async (limit: AbortSignal): Promise<void> =>
      this.participant.receive(dealer, await this.rpc.call(auditor, FETCH_DEAL, { id: this.list.id }, limit));
    await retryCall(signal, fetchDeal, (error, attempt) => {
      if (error instanceof ComplaintError || signal.aborted) throw error;
      if (attempt === 1) this.log(`has no share from ${auditor.name} yet: ${error.message}`);
    });
    this.#lacking.delete(dealer);
  }
}
