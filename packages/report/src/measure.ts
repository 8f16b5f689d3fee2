/** An amount with its unit and its 95% interval. */
import { type Interval, wilson } from '@venire/eval';

const digits = (least: number, most = least, more: Intl.NumberFormatOptions = {}): Intl.NumberFormat =>
  new Intl.NumberFormat('en-US', { minimumFractionDigits: least, maximumFractionDigits: most, ...more });

const FORMATS = { percent: digits(2), points: digits(1), ratio: digits(2), whole: digits(0) };

export type Unit = keyof typeof FORMATS;

export interface Measure {
  /** The value as it is shown, so a percentage or a score runs to 100. */
  value: number;
  interval: Interval | null;
  unit: Unit;
}

/** Takes shares and scores from 0 to 1, as the scorers give them. */
export function measure(
  unit: Unit,
  figure: { value: number | null; interval?: Interval | null } | null,
): Measure | null {
  if (!figure || figure.value === null) return null;
  const scale = unit === 'percent' || unit === 'points' ? 100 : 1;
  // Scaling leaves rounding errors, which a CSV would show.
  const scaled = (amount: number): number => Number((amount * scale).toPrecision(12));
  const { value, interval } = figure;
  return {
    unit,
    value: scaled(value),
    interval: interval ? [scaled(interval[0]), scaled(interval[1])] : null,
  };
}

export const rate = (count: number, total: number): Measure | null =>
  total === 0 ? null : measure('percent', { value: count / total, interval: wilson(count, total) });

export const formatAmount = (amount: number, unit: Unit): string =>
  FORMATS[unit].format(amount).replace('-', '−');

export const WILSON = "Wilson's 95% score intervals";
