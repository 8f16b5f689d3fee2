/** Dates that follow from a known one: "tomorrow", "next Friday", "in 30 days". */
import { monthAndDay } from '../text/dates.ts';
import { wordSet } from '../text/normalise.ts';
import type { Day, Token } from '../text/token.ts';

const DAY_MS = 86_400_000;
const MAX_OFFSETS = 8;

interface Offset {
  days: number;
  /** Months differ in length, and "next week" is any of seven days. */
  slackDays: number;
}

const RELATIVE: [ReadonlySet<string>, Offset][] = [
  [wordSet('today tonight tomorrow yesterday day night'), { days: 1, slackDays: 1 }],
  [
    wordSet('week weeks weekend days monday tuesday wednesday thursday friday saturday sunday'),
    { days: 7, slackDays: 7 },
  ],
  [wordSet('month'), { days: 16, slackDays: 16 }],
];

/** The spans of time that a text speaks of. */
export function offsetsIn(tokens: Token[]): Offset[] {
  const offsets = new Map<string, Offset>();
  for (const token of tokens) {
    if (token.kind === 'number' && token.unit?.dimension === 'duration') {
      const days = Math.round(token.readings[0] * token.unit.size);
      offsets.set(String(days), { days, slackDays: token.unit.size > 7 ? 2 : 1 });
    }
    const relative = RELATIVE.find(([words]) => words.has(token.key))?.[1];
    if (relative) offsets.set(`about ${relative.days}`, relative);
  }
  return [...offsets.values()].slice(-MAX_OFFSETS);
}

export function isOffsetFrom(known: ReadonlySet<string>, { readings }: Day, offsets: Offset[]): boolean {
  // With no date to count from, "tomorrow" may be any day.
  if (known.size === 0) return offsets.length > 0;
  const [anyKnown = ''] = known;
  const year = anyKnown.length > 5 ? anyKnown.slice(0, 4) : '2000';
  return readings.some((reading) => {
    const time = Date.parse(reading.length > 5 ? reading : `${year}-${reading}`);
    const isKnown = (days: number): boolean => {
      const anchor = new Date(time + days * DAY_MS).toJSON()?.slice(0, 10) ?? '';
      return known.has(anchor) || known.has(monthAndDay(anchor));
    };
    return offsets.some(({ days, slackDays }) => {
      for (let span = days - slackDays; span <= days + slackDays; span++) {
        if (isKnown(span) || isKnown(-span)) return true;
      }
      return false;
    });
  });
}
