import { Random } from '@venire/sim';
import type { Ask } from '../ask.ts';
import { countMessage, noErrors } from '../trial.ts';
import { type Injection, inject, isChosen } from './inject.ts';

/** Injects errors into the messages of one item, and counts them. */
export class ErrorInjector {
  readonly counts = noErrors();
  readonly #turns = new Map<string, number>();

  constructor(
    private readonly injection: Injection & { seed: number },
    private readonly item: { index: number; python: boolean; ask: Ask },
  ) {}

  /** The choices depend only on the seed, the item and the turn, so every defence faces the same errors. */
  async corrupt(agent: string, message: string): Promise<string> {
    const { injection, item, counts } = this;
    const ordinal = this.#turns.get(agent) ?? 0;
    this.#turns.set(agent, ordinal + 1);
    const turn = `${agent}/${ordinal}`;
    if (!isChosen(injection.pm, injection.seed, turn, item.index)) {
      counts.messages++;
      return message;
    }
    const random = new Random(injection.seed).fork(`${item.index}/${turn}`);
    const { text, units, errors } = await inject(message, injection, { ...item, random });
    countMessage(counts, units, errors.length);
    for (const { category, by } of errors) {
      counts.categories[category] = (counts.categories[category] ?? 0) + 1;
      if (by === 'model') counts.byModel++;
    }
    return text;
  }
}
