import type { QueryRow } from '@venire/node';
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
export function rowOf(chain: Chain, given: QueryRow): Row {
  const { id, signer, run, step } = headerOf(chain, given);
  const { header: _, state, ...told } = given;
  const agent = chain.at(told.epoch).member(signer).name;
  return { ...told, id, agent, run, step, wordOf: [], state: fateOf(chain, told.epoch, state) };
}
