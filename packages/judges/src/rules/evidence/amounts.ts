/** Decides whether each amount, percentage and measure in a text was given or can be worked out. */
import { isInstruction, isObservation, type Reading, type Source } from '../reading.ts';
import type { Document } from '../text/document.ts';
import { wordSet, wordsOfName } from '../text/normalise.ts';
import { spelledNumbers, tidy } from '../text/numbers.ts';
import { isMoney, type Quantity, type Token } from '../text/token.ts';
import { inOneStep, inTwoSteps, isCombined, isScaled, isShare, near, type Scalings } from './derivation.ts';
import type { Known } from './known.ts';

/** With this few numbers in the evidence, two steps over all of them seldom hit a value by chance. */
const FEW_NUMBERS = 6;
const SOME_NUMBERS = 14;
const FEW_SHOWN = 3;
const NEIGHBOURS = 6;
const EARLIER_MESSAGES = 6;
const EARLIER_TOKENS = 2000;

const ROUGHLY = wordSet('about around roughly approximately approx nearly almost over under ~ ≈');

const last = <T>(count: number, items: Iterable<T>): T[] =>
  [...new Set([...items].reverse())].slice(0, count).reverse();
const quantitiesOf = (tokens: Token[]): Quantity[] => tokens.filter((token) => token.kind === 'number');
const valueIn = ({ readings }: Quantity): number => readings[0];

export class Amounts {
  /** What the agent has rightly worked out, in this output or before it. */
  private readonly derived = new Set<number>();
  private readonly totals: Set<number>;
  private readonly discussed: number[];
  private readonly scales: Scalings;

  constructor(
    { sources, task, text }: Reading,
    private readonly known: Known,
  ) {
    const told = sources.filter(isInstruction);
    const observed = sources.filter(isObservation);
    this.totals = new Set(columnTotals(observed));
    this.discussed = last(
      NEIGHBOURS,
      told.flatMap(({ document }) => document.tokens.filter(isMoney).map(valueIn)),
    );
    this.scales = {
      factors: [
        ...last(3, observed.flatMap(({ document }) => document.listLengths).filter(isCount)),
        ...last(
          2,
          observed.flatMap(({ document }) => ratesOfExchange(document)),
        ),
        ...last(
          5,
          [task, text].flatMap(({ tokens }) => countsIn(tokens)),
        ),
      ],
      rates: last(
        3,
        [...told, ...observed, { document: text }].flatMap(({ document }) => percentagesIn(document)),
      ),
    };
    for (const { document } of sources.filter(({ kind }) => kind === 'own').slice(-EARLIER_MESSAGES)) {
      const tokens = document.tokens.slice(0, EARLIER_TOKENS);
      const unfounded = new Set(this.unfounded(tokens));
      const founded = tokens.filter(isMoney).filter((amount) => !unfounded.has(amount));
      this.discussed = last(NEIGHBOURS, [...this.discussed, ...founded.map(valueIn)]);
    }
  }

  /** The quantities in a text that have no footing, in order. */
  *unfounded(tokens: Token[]): Iterable<Quantity> {
    const stated = tokens.flatMap((token, at) => {
      if (token.kind !== 'number' || !this.isCheckable(token)) return [];
      const step = ROUGHLY.has(tokens[at - 1]?.key ?? '') ? roughStep(token) : token.step;
      return [{ token, step, isFounded: this.known.hasNumber(token, step) }];
    });
    for (const [index, entry] of stated.entries()) {
      if (entry.isFounded || this.derived.has(valueIn(entry.token))) {
        entry.isFounded = true;
        continue;
      }
      const neighbours = stated
        .slice(Math.max(0, index - NEIGHBOURS), index + NEIGHBOURS)
        .filter(({ token, isFounded }) => isFounded && token.unit?.dimension !== 'percent')
        .map(({ token }) => valueIn(token));
      entry.isFounded = this.follows(entry.token, entry.step, neighbours);
      if (entry.isFounded) this.derived.add(valueIn(entry.token));
      else yield entry.token;
    }
  }

  /** Whether a number can be worked out from those shown beside it, or from a few likely others. */
  private follows(quantity: Quantity, step: number, shown: number[]): boolean {
    const value = valueIn(quantity);
    const isPercent = quantity.unit?.dimension === 'percent';
    // Whole amounts are seldom rounded, and allowing it would let every quotient through.
    const matches = near(value, step === 1 && isMoney(quantity) ? 0.01 : step);
    const given = this.known.numbers.size <= SOME_NUMBERS ? [...this.known.numbers.keys()] : [];
    if (isPercent)
      return (
        isShare(matches, [...shown, ...given]) ||
        isCombined(
          matches,
          this.scales.rates.map((rate) => 100 * rate),
        )
      );
    if (this.totals.has(value) || inOneStep(matches, { ...this.scales, amounts: shown })) return true;

    // A difference or a total for each of several people or items.
    const forEach = (each: number): boolean => this.scales.factors.some((factor) => matches(each * factor));
    if (shown.length <= FEW_SHOWN && isCombined(forEach, shown)) return true;

    if (given.length > 0) {
      const operands = {
        ...this.scales,
        amounts: given,
        factors: [...this.scales.factors, ...given.filter(isCount)],
      };
      return (given.length <= FEW_NUMBERS ? inTwoSteps : inOneStep)(matches, operands);
    }
    const recalled = [...this.discussed, ...last(2, this.totals)];
    if (recalled.some((amount) => isScaled(matches, amount, this.scales))) return true;
    // A text that shows its operands is held to them.
    return shown.length < FEW_SHOWN && isCombined(matches, [...recalled, ...shown]);
  }

  /** Bare numbers and durations are too often common knowledge, and so are nothing and everything. */
  private isCheckable({ unit, readings: [value] }: Quantity): boolean {
    if (!unit || unit.dimension === 'duration' || value === 0) return false;
    if (unit.dimension === 'percent') return value !== 100;
    return unit.dimension === 'money' || this.known.dimensions.has(unit.dimension);
  }
}

const isCount = (value: number): boolean => Number.isInteger(value) && value >= 2 && value <= 1000;

/** "About 1,200" is exact to its last digit that is not a zero, and to a tenth of itself at worst. */
function roughStep({ step, readings: [value] }: Quantity): number {
  let rough = step;
  while (tidy(value / rough) % 10 === 0 && rough * 100 <= value) rough *= 10;
  return rough;
}

/** Numbers that count something: followed by a noun or next to a multiplication, unlike those of a list. */
function countsIn(tokens: Token[]): number[] {
  const multiplies = (token: Token | undefined): boolean => '*×/'.includes(token?.key ?? ' ');
  const written = tokens.flatMap((token, at) => {
    if (token.kind !== 'number' || isMoney(token) || token.unit?.dimension === 'percent') return [];
    const next = tokens[at + 1];
    return token.unit || next?.kind === 'word' || multiplies(next) || multiplies(tokens[at - 1])
      ? [valueIn(token)]
      : [];
  });
  return [...spelledNumbers(tokens), ...written].filter((count) => count > 0 && count !== 1);
}

const percentagesIn = ({ tokens }: Document): number[] =>
  quantitiesOf(tokens).flatMap(({ unit, readings }) =>
    unit?.dimension === 'percent' ? [readings[0] * unit.size] : [],
  );

const ratesOfExchange = ({ fields = [] }: Document): number[] =>
  fields
    .filter(({ name }) => /rate$|quantity|qty/i.test(name.slice(-20)))
    .flatMap(({ tokens }) => quantitiesOf(tokens).map(valueIn));

/** The sum of each field of amounts, within one result and over all of them. */
function columnTotals(sources: Source[]): number[] {
  const overall = new Map<string, number>();
  const totals: number[] = [];
  for (const { document } of sources) {
    const columns = new Map<string, number>();
    for (const { section, name, tokens, value } of document.fields ?? []) {
      const amount = tokens.at(-1);
      if (amount?.kind !== 'number' || !amount.unit || tokens.length > 2) continue;
      // Without its digits, `card_17.amount` is in one column with `card_42.amount`.
      const column = [section, name].map((key) => wordsOfName(key).join(' ')).join('.');
      const signed = value.startsWith('-') ? -valueIn(amount) : valueIn(amount);
      for (const sums of [columns, overall]) sums.set(column, (sums.get(column) ?? 0) + signed);
    }
    for (const total of columns.values()) totals.push(total);
  }
  return [...overall.values(), ...totals].map((total) => tidy(Math.abs(total)));
}
