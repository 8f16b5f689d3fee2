/** Ids, dates and amounts must come from the task or the evidence, or follow from what does. */
import { type Check, clip, type Finding } from '../check.ts';
import { AmountChecker } from '../evidence/amounts.ts';
import { ImpliedDates } from '../evidence/implied-dates.ts';
import { KnownValues } from '../evidence/known-values.ts';
import { isObservation, isRequest, type ParsedSubject, tokensOf } from '../parsed-subject.ts';
import { ID_LABELS } from '../text/ids.ts';
import type { Token } from '../text/token.ts';

/** Names of standards and products, which look like ids and need no source. */
const STANDARD = /^(?:iso|rfc|ieee|sha|aes|rsa|utf|covid|gpt|http|tls|ipv|fy|soc)\d{1,5}$/;

export const checkGrounding: Check = (parsed) => {
  const known = new KnownValues(parsed.sources);
  const [isNewId, isNewDate] = [idTest(parsed, known), dateTest(parsed, known)];
  const amounts = checksAmounts(parsed, known) ? new AmountChecker(parsed, known) : undefined;
  const parts = [
    { place: 'The output', tokens: parsed.text.tokens },
    ...parsed.calls.map(({ tool, input }) => ({ place: `The call of ${clip(tool)}`, tokens: input.tokens })),
  ];

  for (const { place, tokens } of parts) {
    const invented = tokens.find(
      (token, at) => isNewId(token, tokens.slice(Math.max(0, at - 5), at)) || isNewDate(token),
    );
    if (invented) {
      const [example] = invented.kind === 'id' ? [known.shapes.get(invented.shape)?.text] : known.dates;
      return ungrounded(place, invented, example ? `, which have ${clip(example)}` : '');
    }
    const [amount] = amounts?.unfounded(tokens) ?? [];
    if (amount) return ungrounded(place, amount, ', and is no sum, difference or multiple of their numbers');
  }
  return undefined;
};

const ungrounded = (place: string, value: Token, detail: string): Finding => ({
  code: 'ungrounded',
  reason: `${place} gives ${clip(value.text.trim())}. It is in neither the task nor the evidence${detail}.`,
});

/** If the agent looked nothing up, it answers from memory, so only ids that resemble given ones are suspect. */
function idTest({ sources }: ParsedSubject, known: KnownValues): (token: Token, before: Token[]) => boolean {
  const hasLookedUp = sources.some(isObservation);
  return (token, before) => {
    if (token.kind !== 'id' || known.hasId(token)) return false;
    const isExample = /example|e\.g\./.test(before.map(({ key }) => key).join(''));
    if (isExample || STANDARD.test(token.key)) return false;
    if (known.shapes.has(token.shape)) return true;
    const isAnnounced = before.slice(-3).some(({ key }) => ID_LABELS.has(key));
    const isPlainlyId = ['email', 'uuid'].includes(token.shape) || /^(?=.{4})[A-Z\d_-]+$/.test(token.text);
    return hasLookedUp && (isAnnounced || isPlainlyId);
  };
}

function dateTest({ sources, text, calls }: ParsedSubject, known: KnownValues): (token: Token) => boolean {
  if (known.dates.size === 0 && !sources.some(isObservation)) return () => false;
  const requests = tokensOf(sources.filter(isRequest));
  const output = [text, ...calls.map(({ input }) => input)].flatMap(({ tokens }) => tokens);
  const impliedDates = new ImpliedDates(known.dates, requests, output);
  return (token) => token.kind === 'date' && !known.hasDate(token) && !impliedDates.implies(token);
}

/** If nothing was looked up, a text that shows its calculation is left to the arithmetic check. */
function checksAmounts({ sources, text, calls }: ParsedSubject, known: KnownValues): boolean {
  if (sources.some(isObservation)) return true;
  if (calls.length > 0) return known.numbers.size > 0;
  return known.dimensions.has('money') && !text.tokens.some(({ key }) => key === '=');
}
