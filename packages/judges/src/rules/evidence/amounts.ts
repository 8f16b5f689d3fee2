/** Decides whether each amount, percentage and measure in a text was given or can be worked out. */
import { isInstruction, type ParsedSubject, tokensOf } from '../parsed-subject.ts';
import { wordSet } from '../text/normalise.ts';
import { roundFloat } from '../text/numbers.ts';
import { isMoney, isPercent, isQuantity, type Quantity, type Token, valueIn } from '../text/token.ts';
import { inOneStep, inTwoSteps, isCombined, isScaled, isShare, near, type Scalings } from './derivation.ts';
import type { KnownValues } from './known-values.ts';
import { latest, scalingsOf, totalsOf } from './operands.ts';

/** Raising a limit accepts more honest sums, and also more invented ones that match by chance. */
const LIMITS = {
  /** If the evidence has no more numbers than this, every one of them is tried as an operand. */
  forOneStep: 14,
  forTwoSteps: 6,
  /** How many amounts are tried on each side in the same text, and from earlier in the conversation. */
  neighbours: 6,
  /** If a text shows this many operands, no others are combined with them. */
  shown: 3,
  earlierMessages: 6,
  earlierTokens: 2000,
};

const ROUGHLY = wordSet('about around roughly approximately approx nearly almost over under ~ ≈');

export class AmountChecker {
  /** Column totals, and what the agent has rightly worked out in this output or before it. */
  private readonly derived: Set<number>;
  private readonly scalings: Scalings;
  private readonly latestTotals: number[];
  private discussed: number[];

  constructor(
    parsed: ParsedSubject,
    private readonly known: KnownValues,
  ) {
    const { whole, short, named } = totalsOf(parsed);
    const told = tokensOf(parsed.sources.filter(isInstruction)).filter(isMoney);
    this.derived = new Set([...whole, ...named]);
    this.scalings = scalingsOf(parsed);
    this.latestTotals = [...latest(short, 2), ...latest(named, 3)];
    this.discussed = latest(told.map(valueIn), LIMITS.neighbours);

    const earlier = parsed.sources.filter(({ kind }) => kind === 'own').slice(-LIMITS.earlierMessages);
    for (const { document } of earlier) {
      const tokens = document.tokens.slice(0, LIMITS.earlierTokens);
      const unfounded = new Set(this.unfounded(tokens));
      const founded = tokens.filter(isMoney).filter((amount) => !unfounded.has(amount));
      this.discussed = latest([...this.discussed, ...founded.map(valueIn)], LIMITS.neighbours);
    }
  }

  /** Yields, in order, the quantities that were neither given nor can be worked out. */
  *unfounded(tokens: Token[]): Iterable<Quantity> {
    const stated = tokens.flatMap((token, at) => {
      if (!isQuantity(token) || !this.isCheckable(token)) return [];
      const step = ROUGHLY.has(tokens[at - 1]?.key ?? '') ? roughStep(token) : token.step;
      return [{ token, step, isFounded: this.known.hasNumber(token, step) }];
    });
    for (const [index, entry] of stated.entries()) {
      entry.isFounded ||= this.derived.has(valueIn(entry.token));
      if (entry.isFounded) continue;
      const shown = stated
        .slice(Math.max(0, index - LIMITS.neighbours), index + LIMITS.neighbours)
        .flatMap(({ token, isFounded }) => (isFounded && !isPercent(token) ? [valueIn(token)] : []));
      entry.isFounded = this.follows(entry.token, entry.step, shown);
      if (entry.isFounded) this.derived.add(valueIn(entry.token));
      else yield entry.token;
    }
  }

  /** Whether a number can be worked out from those shown beside it, or from a few likely others. */
  private follows(quantity: Quantity, step: number, shown: number[]): boolean {
    const { scalings, known } = this;
    // Whole amounts are seldom rounded, and allowing it would let every quotient through.
    const matches = near(valueIn(quantity), step === 1 && isMoney(quantity) ? 0.01 : step);
    const given = known.numbers.size <= LIMITS.forOneStep ? [...known.numbers.keys()] : [];
    if (isPercent(quantity)) {
      const percentages = scalings.rates.map((rate) => 100 * rate);
      return isShare(matches, [...shown, ...given]) || isCombined(matches, percentages);
    }

    if (inOneStep(matches, { ...scalings, amounts: shown })) return true;
    // A difference or a total may apply once to each of several people or items.
    const forEach = (each: number): boolean => scalings.factors.some((factor) => matches(each * factor));
    if (shown.length <= LIMITS.shown && isCombined(forEach, shown)) return true;

    if (given.length > 0) {
      const search = given.length <= LIMITS.forTwoSteps ? inTwoSteps : inOneStep;
      const factors = [...scalings.factors, ...given.filter(isSmallCount)];
      return search(matches, { ...scalings, factors, amounts: given });
    }
    const recalled = [...this.discussed, ...this.latestTotals];
    if (recalled.some((amount) => isScaled(matches, amount, scalings))) return true;
    return shown.length < LIMITS.shown && isCombined(matches, [...recalled, ...shown]);
  }

  /** Bare numbers, durations, zero and 100% are too often common knowledge. */
  private isCheckable({ unit, readings: [value] }: Quantity): boolean {
    if (!unit || unit.dimension === 'duration' || value === 0) return false;
    if (unit.dimension === 'percent') return value !== 100;
    return unit.dimension === 'money' || this.known.dimensions.has(unit.dimension);
  }
}

const isSmallCount = (value: number): boolean => Number.isInteger(value) && value >= 2 && value <= 31;

/** "About 1,200" is exact to its last digit that is not a zero, and to a tenth of itself at worst. */
function roughStep({ step, readings: [value] }: Quantity): number {
  let rough = step;
  while (roundFloat(value / rough) % 10 === 0 && rough * 100 <= value) rough *= 10;
  return rough;
}
