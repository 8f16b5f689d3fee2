import { BODY } from '@venire/node';
import { attempt, type Body, MAX_BODY_BYTES, Refusal, readBody } from '@venire/protocol';
import { LRUCache } from 'lru-cache';
import type { Watch } from '../cluster/watch.ts';
import { fromBase64 } from '../pages/rows.ts';
import type { Audit } from '../views.ts';
import type { Account } from './account.ts';

/** How long the peers that claimed a body and gave none are left alone. */
const RETRY_MS = 30_000;

interface Fetched {
  held?: { from: string; body: Body };
  refused: Audit['refused'];
}

/** Takes a body from the first peer whose copy has the signed digest. It is kept, since an open page asks again and again. */
export class Bodies {
  readonly #kept = new LRUCache<string, Fetched>({
    max: 64,
    maxSize: 2 * MAX_BODY_BYTES,
    sizeCalculation: ({ held }) => held?.body.bytes.length ?? 1,
  });

  constructor(private readonly watch: Watch) {}

  async fetch(accounts: Account[]): Promise<Fetched> {
    const holders = accounts.filter(({ holding }) => holding.hasBody);
    const id = holders[0]?.header.id;
    if (!id) return { refused: [] };
    const kept = this.#kept.get(id);
    // What has been pruned since is not shown.
    if (kept && (!kept.held || holders.some(({ peer }) => peer === kept.held?.from))) return kept;
    const fetched = await this.#ask(holders);
    this.#kept.set(id, fetched, { ttl: fetched.held ? 0 : RETRY_MS });
    return fetched;
  }

  async #ask(holders: Account[]): Promise<Fetched> {
    const refused: Audit['refused'] = [];
    for (const { peer, header } of holders) {
      const { epoch, id } = header;
      const given = await this.watch
        .named(peer)
        .ask(BODY, { epoch, id })
        .catch(() => null);
      if (given === null) continue;
      const body = attempt(() => readBody(this.watch.chain.at(epoch), header, fromBase64(given)));
      if (!(body instanceof Refusal)) return { held: { from: peer, body }, refused };
      refused.push({ peer, problem: body.message });
    }
    return { refused };
  }
}
