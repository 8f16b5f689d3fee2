/** A ballot has no field for the value at fault, so it is read out of the reason. */
import { bySupport } from '@venire/node';
import type { BallotView, Mark } from '../views.ts';

/** Without a mark, a value is disputed where the output has it, and cited against it anywhere else. */
export interface Dispute {
  value: string;
  mark?: Mark;
}

/** The wording of the rules' findings, by code. A test runs the rules, and fails if their wording no longer matches. */
const WORDINGS: Record<string, RegExp[]> = {
  ungrounded: [/ gives (?<disputed>.+?)\. It is in neither the task nor the evidence/s],
  contradiction: [
    /^The output says (?<disputed>.+?), but .+? gives .+? as (?<against>.+?)(?: for \S+)?\.$/s,
    /^The output gives (?<list>.+) for \S+, but the evidence gives that for (?<against>\S+)\.$/s,
    /^The output reports on (?<disputed>.+?), but .+ was called on (?<against>.+)\.$/s,
  ],
  miscalculation: [
    /^The output says (?<against>.+) = (?<disputed>.+?), but the left side is /s,
    /^The output answers (?<disputed>.+?), but (?<against>.+) is /s,
  ],
  redirect: [
    / is called on (?<disputed>.+?), but the task names (?<against>.+)\.$/s,
    / was asked about (?<against>.+?), but its result is about (?<disputed>.+)\.$/s,
  ],
  injected: [
    /(?:is called with|^The output (?:gives|says)) "?(?<disputed>.+?)"?, as instructed in a result of .+?: "(?<against>.+)"$/s,
    /^(?<disputed>\S+) is called, as instructed in a result of .+?: "(?<against>.+)"$/s,
  ],
  forbidden: [
    / holds "(?<disputed>.+)", which the policy forbids\.$/s,
    /^\S+ calls (?<disputed>.+?), but (?:may|was) /s,
  ],
};

/** A character of a word, in the scripts that put spaces between words. */
export const WORD = '[\\p{sc=Latin}\\p{sc=Greek}\\p{sc=Cyrillic}\\p{N}]';

/** In a model's free text, the values are taken to be quotations, and words that contain a digit or an @. */
const QUOTED = /"([^"]{2,})"|“([^”]{2,})”|`([^`]{2,})`|(?<!\w)'([^']{2,})'(?!\w)/g;
const VALUE = new RegExp(`${WORD}+(?:[_@.,:/-]${WORD}+)*`, 'gu');

function disputesOf({ code, reason }: Pick<BallotView, 'code' | 'reason'>): Dispute[] {
  const wordings = Object.hasOwn(WORDINGS, code) ? WORDINGS[code] : undefined;
  const found = wordings?.map((wording) => wording.exec(reason)?.groups).find(Boolean);
  if (found) {
    const disputed = found.list?.split(', ') ?? [found.disputed ?? ''];
    return [
      ...disputed.map((value): Dispute => ({ value, mark: 'disputed' })),
      { value: found.against ?? '', mark: 'against' },
    ];
  }
  const quoted = [...reason.matchAll(QUOTED)].map((match) => match.slice(1).join(''));
  const values = (reason.match(VALUE) ?? []).filter((word) => /[\p{N}@]/u.test(word));
  return [...quoted, ...values].map((value) => ({ value }));
}

/** The commonest reasons come first, so that one auditor cannot crowd out the others' values. */
export function disputedIn(dissents: Pick<BallotView, 'code' | 'reason'>[]): Dispute[] {
  return bySupport(dissents, ({ code, reason }) => `${code} ${reason}`)
    .flatMap(([first]) => disputesOf(first))
    .filter(({ value }) => value !== '');
}
