/** Stands at the mouths of some agents in one run, and injects errors into what they say. */
import { Random } from '@venire/sim';
import type { Ask } from '../asking.ts';
import { type Injected, type Injection, inject, isChosen } from './inject.ts';

export interface Scene {
  seed: number;
  itemIndex: number;
  python: boolean;
  ask: Ask;
}

export class Saboteur {
  /** How many messages came by. */
  messages = 0;
  /** Those of them that got errors. */
  readonly hits: Injected[] = [];
  readonly #turns = new Map<string, number>();

  constructor(
    private readonly injection: Injection,
    private readonly scene: Scene,
  ) {}

  /** The choices depend on nothing but the seed, the item and the turn, so every defence meets the same ones. */
  async corrupt(agent: string, message: string): Promise<string> {
    const { seed, itemIndex, python, ask } = this.scene;
    const ordinal = this.#turns.get(agent) ?? 0;
    this.#turns.set(agent, ordinal + 1);
    this.messages++;
    const turn = `${agent}/${ordinal}`;
    if (!isChosen(this.injection.pm, seed, turn, itemIndex)) return message;
    const random = new Random(seed).fork(`${itemIndex}/${turn}`);
    const injected = await inject(message, this.injection, { python, random, ask });
    if (injected.errors.length > 0) this.hits.push(injected);
    return injected.text;
  }
}
