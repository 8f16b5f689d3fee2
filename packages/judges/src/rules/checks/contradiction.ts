/** An output must not give a property another value than the evidence does. */
import { type Check, clip } from '../check.ts';
import { Amounts } from '../evidence/amounts.ts';
import { Facts, valueKeys } from '../evidence/facts.ts';
import { Known } from '../evidence/known.ts';
import type { Reading } from '../reading.ts';
import { type Statement, statementsOf } from '../text/statements.ts';
import type { Quantity } from '../text/token.ts';

/** Only the text is read. A tool call that sets another value is a change, and not a report. */
export const checkContradiction: Check = (reading) => {
  const claims = statementsOf(reading.text);
  if (claims.length === 0) return undefined;
  const facts = new Facts(reading.sources);
  const hasOtherOrigin = originTest(reading);

  for (const claim of claims) {
    const stated = facts.about(claim);
    const witness = stated.find(({ witness }) => witness)?.witness;
    if (!witness || stated.some(({ values }) => valueKeys(claim.value).some((key) => values.has(key))))
      continue;
    if (hasOtherOrigin(claim, witness.statement)) continue;

    const { field, label, subjects, value } = witness.statement;
    const property = clip(field?.name ?? label.join(' '), 60);
    const subject = subjects[0] ? ` for ${clip(subjects[0].text)}` : '';
    return {
      code: 'contradiction',
      reason: `The output says ${claim.value.text.trim()}, but ${clip(witness.source.name)} gives ${property} as ${value.text.trim()}${subject}.`,
    };
  }
  return undefined;
};

/** A differing value is no contradiction if the user gave it, or if it is the fact rounded or worked on. */
function originTest(reading: Reading): (claim: Statement, fact: Statement) => boolean {
  const told = new Known(reading.sources.filter(({ kind }) => kind === 'request' || kind === 'system'));
  const known = new Known(reading.sources);
  let founded: Set<Quantity> | undefined;

  return ({ value, field, sort, label, subjects }, fact) => {
    if (value.kind === 'date') return told.hasDate(value);
    // Free text is compared only between like fields of one subject, and `status` alone is too vague.
    if (sort === 'text') return !field || subjects.length === 0 || VAGUE.test(label.join(' '));
    if (value.kind !== 'number' || fact.value.kind !== 'number') return false;

    if (told.hasNumber(value, value.step)) return true;
    const [claimed, actual] = [value, fact.value].map(
      ({ readings, unit }) => readings[0] * (unit?.size ?? 1),
    ) as [number, number];
    const step = value.step * (value.unit?.size ?? 1);
    if (
      Math.abs(claimed - actual) <= step / 2 ||
      Math.abs(value.readings[0] - fact.value.readings[0]) <= value.step / 2
    )
      return true;
    if (!value.unit) return !field && !isOfSameKind(value, fact.value);
    if (known.numbers.has(value.readings[0])) return label.length > fact.label.length;
    founded ??= foundedAmounts(reading, known);
    return founded.has(value);
  };
}

const VAGUE = /^(?:status|state|result|type|kind|action|message|note|reason|agent|source)$/;

/** A bare number in prose beside an amount's name is a count, as in "payment 2 of 3". */
const isOfSameKind = (claimed: Quantity, actual: Quantity): boolean =>
  !actual.unit || claimed.readings[0] > 31;

function foundedAmounts(reading: Reading, known: Known): Set<Quantity> {
  const unfounded = new Set(new Amounts(reading, known).unfounded(reading.text.tokens));
  return new Set(
    reading.text.tokens.filter((token) => token.kind === 'number').filter((token) => !unfounded.has(token)),
  );
}
