import type { FeedRow } from '@venire/peer/feed/routes';
import { type Chain, demand, type Header, type State } from '@venire/protocol';
import type { Fate, Row } from '../views.ts';

export const fromBase64 = (text: string): Uint8Array => Buffer.from(text, 'base64');

export const fateOf = (chain: Chain, epoch: number, state: State): Fate =>
  state === 'open' && epoch < chain.epochs - 1 ? 'expired' : state;

/** Throws a `Refusal` unless an agent of that epoch signed it. */
export function headerOf(chain: Chain, { epoch, header }: { epoch: number; header: string }): Header {
  demand(
    epoch < chain.epochs,
    'wrong-roster',
    `it is of epoch ${epoch}, which the dashboard has no roster of`,
  );
  return chain.verifier(epoch).statement(fromBase64(header), 'header');
}

/** The id, agent, run and step are verified. The rest is the peer's word. */
export function rowOf(chain: Chain, given: FeedRow): Row {
  const { id, signer, run, step } = headerOf(chain, given);
  const { header: _, state, ...told } = given;
  const agent = chain.at(told.epoch).member(signer).name;
  return { ...told, id, agent, run, step, state: fateOf(chain, told.epoch, state) };
}

/** The first of those that most have. */
export function commonest<T>(items: T[], keyOf: (item: T) => unknown = (item) => item): T | undefined {
  const support = (item: T): number => items.filter((other) => keyOf(other) === keyOf(item)).length;
  return items.toSorted((a, b) => support(b) - support(a))[0];
}

/** One row a proposal, from several peers' rows. A peer that is behind says `open`, so that counts only if all do. */
export function mergeRows(rows: Row[]): Row[] {
  return [...new Set(rows.map(({ id }) => id))].flatMap((id) => {
    const all = rows.filter((row) => row.id === id);
    const decided = all.filter(({ path }) => path !== null);
    const fullest = (decided.length > 0 ? decided : all).toSorted(
      (a, b) => Number(a.preview === null) - Number(b.preview === null),
    );
    const state = commonest(fullest, (row) => row.state)?.state;
    return (
      commonest(
        fullest.filter((row) => row.state === state),
        ({ preview }) => preview ?? Symbol(),
      ) ?? []
    );
  });
}
