/** Ids, dates and amounts must come from the task or the evidence, or follow from what does. */
import { type Check, clip, type Finding } from '../check.ts';
import { Amounts } from '../evidence/amounts.ts';
import { Calendar } from '../evidence/calendar.ts';
import { Known } from '../evidence/known.ts';
import { isObservation, type Reading, tokensOf } from '../reading.ts';
import { ID_LABELS } from '../text/ids.ts';
import type { Token } from '../text/token.ts';

/** Names of standards and products, which look like ids and need no source. */
const STANDARD = /^(?:iso|rfc|ieee|sha|aes|rsa|utf|covid|gpt|http|tls|ipv|fy|soc)\d{1,5}$/;

export const checkGrounding: Check = (reading) => {
  const known = new Known(reading.sources);
  const [isNewId, isNewDate] = [idTest(reading, known), dateTest(reading, known)];
  const amounts = checksAmounts(reading, known) ? new Amounts(reading, known) : undefined;
  const parts = [
    { place: 'The output', tokens: reading.text.tokens },
    ...reading.calls.map(({ tool, input }) => ({ place: `The call of ${clip(tool)}`, tokens: input.tokens })),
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

/** An agent that looked nothing up answers from what it knows, so only look-alikes of given ids are suspect. */
function idTest({ sources }: Reading, known: Known): (token: Token, before: Token[]) => boolean {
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

function dateTest({ sources, text, calls }: Reading, known: Known): (token: Token) => boolean {
  if (known.dates.size === 0 && !sources.some(isObservation)) return () => false;
  const requests = tokensOf(sources.filter(({ kind }) => kind === 'request'));
  const output = [text, ...calls.map(({ input }) => input)].flatMap(({ tokens }) => tokens);
  const calendar = new Calendar(known.dates, requests, output);
  return (token) => token.kind === 'date' && !known.hasDate(token) && !calendar.implies(token);
}

/** With nothing looked up, a text that shows its working is the arithmetic check's to judge. */
function checksAmounts({ sources, text, calls }: Reading, known: Known): boolean {
  if (sources.some(isObservation)) return true;
  if (calls.length > 0) return known.numbers.size > 0;
  return known.dimensions.has('money') && !text.tokens.some(({ key }) => key === '=');
}
