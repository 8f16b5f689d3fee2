/** Every value that the agent was given, indexed so that each look-up takes constant time. */
import type { Source } from '../reading.ts';
import { monthAndDay } from '../text/dates.ts';
import { spelledNumbers, tidy } from '../text/numbers.ts';
import type { Day, Id, Quantity, Token } from '../text/token.ts';

export class Known {
  /** One id of each shape, for a reason to show. */
  readonly shapes = new Map<string, Id>();
  readonly dimensions = new Set<string>();
  readonly dates = new Set<string>();
  /** Each number, and the currencies that it was given in; `undefined` stands for any. */
  readonly numbers = new Map<number, Set<string | undefined>>();
  private readonly ids = new Set<string>();
  private readonly daysOfAnyYear = new Set<string>();
  private readonly measures = new Set<number>();
  private readonly rounded = new Map<string, Set<number>>();

  /**
   * The agent's earlier words ground nothing, or it could invent a value and then cite itself.
   * Nor do its tool inputs, unless a receipt shows that the call was really made.
   */
  constructor(sources: Source[]) {
    for (const { kind, document, call, attested } of sources) {
      if (kind !== 'own') this.learn(document.tokens);
      if (call && attested) this.learn(call.input.tokens);
    }
  }

  hasId({ key, text, shape }: Id): boolean {
    if (this.ids.has(key)) return true;
    // The user's "order 88213" may be the tool's "ORD-88213".
    const counter = /^\D+(\d{4,})$/.exec(text)?.[1];
    return counter !== undefined && !this.shapes.has(shape) && this.ids.has(counter);
  }

  hasDate({ readings }: Day): boolean {
    return readings.some(
      (reading) =>
        this.dates.has(reading) || this.dates.has(monthAndDay(reading)) || this.daysOfAnyYear.has(reading),
    );
  }

  /** Whether a known number, rounded to `step`, is this one: as it stands, or in another unit. */
  hasNumber({ readings, unit }: Quantity, step: number): boolean {
    return readings.some((reading) => {
      const currencies = this.numbers.get(reading);
      if (currencies) return !unit?.currency || currencies.has(undefined) || currencies.has(unit.currency);
      const size = unit?.size ?? 1;
      // A rate is often held as a fraction, and any other unit converts only from a measure.
      const converts = unit?.dimension === 'percent' ? 'numbers' : 'measures';
      return this.rounds('numbers', reading, step) || this.rounds(converts, reading * size, step * size);
    });
  }

  private rounds(from: 'numbers' | 'measures', value: number, step: number): boolean {
    const inSteps = (known: number): number => Math.round(tidy(known / step));
    const name = `${from} ${step}`;
    const index = this.rounded.get(name) ?? new Set(Array.from(this[from].keys(), inSteps));
    this.rounded.set(name, index);
    return index.has(inSteps(value));
  }

  private learn(tokens: Token[]): void {
    for (const token of tokens) {
      if (token.kind === 'id') this.learnId(token);
      else if (token.kind === 'number') this.learnQuantity(token);
      else if (token.kind === 'word' && token.text.length >= 3) this.ids.add(token.key);
      else if (token.kind === 'date') {
        for (const reading of token.readings) {
          this.dates.add(reading);
          this.daysOfAnyYear.add(monthAndDay(reading));
        }
      }
    }
    for (const number of spelledNumbers(tokens)) this.learnNumber(number);
  }

  private learnId(id: Id): void {
    this.ids.add(id.key);
    if (!this.shapes.has(id.shape)) this.shapes.set(id.shape, id);
    // People quote a part: the digits of `card_4421`, or the id within a link or an address.
    for (const part of id.text.toLowerCase().split(/[^\p{L}\d_-]/u)) {
      this.ids.add(part.replace(/[-_]/g, ''));
      for (const piece of part.split(/[-_]/)) this.ids.add(piece);
    }
    const digits = /\d{4,}$/.exec(id.text)?.[0] ?? '';
    this.ids.add(digits).add(digits.slice(-4));
    if (id.shape === 'link') this.ids.add(id.key.split('/')[0] as string);
  }

  private learnQuantity({ text, readings, unit }: Quantity): void {
    this.ids.add(text);
    if (unit) this.dimensions.add(unit.dimension);
    for (const reading of readings) {
      this.learnNumber(reading, unit?.currency);
      if (unit && unit.dimension !== 'duration') this.measures.add(reading * unit.size);
    }
  }

  private learnNumber(value: number, currency?: string): void {
    this.numbers.set(value, (this.numbers.get(value) ?? new Set()).add(currency));
  }
}
