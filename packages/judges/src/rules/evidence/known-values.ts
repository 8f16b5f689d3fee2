/** Every value that the agent was given, indexed so that no look-up scans the evidence. */
import { evidenceTokensOf, type Source } from '../parsed-subject.ts';
import { monthAndDay } from '../text/dates.ts';
import { spelledNumbers } from '../text/numbers.ts';
import type { DateToken, Id, Quantity, Token } from '../text/token.ts';

export class KnownValues {
  /** One id of each shape, which a reason can give as an example. */
  readonly shapes = new Map<string, Id>();
  readonly dimensions = new Set<string>();
  readonly dates = new Set<string>();
  /** Each number, and the currencies that it was given in; `undefined` stands for any. */
  readonly numbers = new Map<number, Set<string | undefined>>();
  private readonly ids = new Set<string>();
  private readonly daysOfAnyYear = new Set<string>();
  private readonly measures = new Set<number>();
  private readonly sortedNumbers: Float64Array;
  private readonly sortedMeasures: Float64Array;

  /** The agent's earlier words and tool inputs ground nothing, or it could invent a value and then cite itself. */
  constructor(sources: Source[]) {
    for (const source of sources) this.learn(evidenceTokensOf(source));
    this.sortedNumbers = Float64Array.from(this.numbers.keys()).sort();
    this.sortedMeasures = Float64Array.from(this.measures).sort();
  }

  hasId({ key, text, shape }: Id): boolean {
    if (this.ids.has(key)) return true;
    // The user's "order 88213" may be the tool's "ORD-88213".
    const counter = /^\D+(\d{4,})$/.exec(text)?.[1];
    return counter !== undefined && !this.shapes.has(shape) && this.ids.has(counter);
  }

  hasDate({ readings }: DateToken): boolean {
    return readings.some(
      (reading) =>
        this.dates.has(reading) || this.dates.has(monthAndDay(reading)) || this.daysOfAnyYear.has(reading),
    );
  }

  /** Whether a known number, rounded to `step`, is this one: as it stands, or in another unit. */
  hasNumber({ readings, unit }: Quantity, step: number): boolean {
    const size = unit?.size ?? 1;
    // A rate is often held as a fraction, and any other unit converts only from a measure.
    const convertible = unit?.dimension === 'percent' ? this.sortedNumbers : this.sortedMeasures;
    return readings.some((reading) => {
      const currencies = this.numbers.get(reading);
      if (currencies) return !unit?.currency || currencies.has(undefined) || currencies.has(unit.currency);
      return (
        holdsNear(this.sortedNumbers, reading, step) || holdsNear(convertible, reading * size, step * size)
      );
    });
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
    const digits = /\d{4,}$/.exec(id.text.slice(-24))?.[0] ?? '';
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

function holdsNear(sorted: Float64Array, value: number, step: number): boolean {
  // The margin is slightly over half a step, so that rounding errors do not decide a tie.
  const reach = step * 0.500001;
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] as number) < value - reach) low = middle + 1;
    else high = middle;
  }
  return (sorted[low] ?? Number.POSITIVE_INFINITY) <= value + reach;
}
