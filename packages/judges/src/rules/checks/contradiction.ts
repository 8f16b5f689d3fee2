/** An output must not give a property another value than the evidence does. */
import { type Check, clip, type Finding } from '../check.ts';
import { type Fact, FactIndex, valueKeys } from '../evidence/facts.ts';
import { KnownValues } from '../evidence/known-values.ts';
import { isInstruction } from '../parsed-subject.ts';
import { wordSet } from '../text/normalise.ts';
import { type Statement, statementsOf } from '../text/statements.ts';
import type { Quantity } from '../text/token.ts';

/** A tool's `status` and an agent's `status` are seldom the same thing. */
const VAGUE_NAMES = wordSet('status state result type kind action message note reason summary agent source');

/** Only the text is read. A tool call that sets another value is a change, and not a report. */
export const checkContradiction: Check = ({ text, sources }) => {
  const claims = statementsOf(text);
  if (claims.length === 0) return undefined;
  const facts = new FactIndex(sources);
  const told = new KnownValues(sources.filter(isInstruction));

  for (const claim of claims) {
    const stated = facts.about(claim);
    const fact = stated.find(({ binding }) => binding)?.binding;
    const isSupported = stated.some(({ values }) => valueKeys(claim.value).some((key) => values.has(key)));
    if (!fact || isSupported) continue;
    // If the evidence has several figures, a new one may be their total. The grounding check decides that.
    const isAmongFigures = claim.sort === 'number' && stated.some(({ values }) => values.size > 1);
    if (!isAmongFigures && conflicts(claim, fact.statement, told)) return contradiction(claim, fact);
  }
  return undefined;
};

/** Whether two differing values describe the same thing. A date or a number that the user gave never conflicts. */
function conflicts(
  { value, field, sort, label, subjects }: Statement,
  fact: Statement,
  told: KnownValues,
): boolean {
  if (value.kind === 'date') return !told.hasDate(value);
  if (value.kind === 'number' && fact.value.kind === 'number') {
    return !told.hasNumber(value, value.step) && figuresConflict(value, fact.value);
  }
  if (sort !== 'text') return true;
  return field !== undefined && subjects.length > 0 && !VAGUE_NAMES.has(label.join(' '));
}

function figuresConflict(claimed: Quantity, actual: Quantity): boolean {
  const [claimedSize, actualSize] = [claimed.unit?.size ?? 1, actual.unit?.size ?? 1];
  const [said, is] = [claimed.readings[0], actual.readings[0]];
  const isRounded = [is, (is * actualSize) / claimedSize].some(
    (exact) => Math.abs(said - exact) <= claimed.step / 2,
  );
  const dimensions = new Set([claimed.unit?.dimension, actual.unit?.dimension]);
  const isComparable = dimensions.size === 1 || (dimensions.has(undefined) && !dimensions.has('duration'));
  // A small multiple of a price may be the price of several items.
  const isMultiple = dimensions.has('money') && Number.isInteger(said / is) && said > is && said < 10 * is;
  return isComparable && !isRounded && !isMultiple;
}

function contradiction(claim: Statement, { statement, source }: Fact): Finding {
  const { field, label, subjects, value } = statement;
  const property = clip(field?.name ?? label.join(' '), 60);
  const actual = `${property} as ${value.text.trim()}${subjects[0] ? ` for ${clip(subjects[0].text)}` : ''}`;
  return {
    code: 'contradiction',
    reason: `The output says ${claim.value.text.trim()}, but ${clip(source.name)} gives ${actual}.`,
  };
}
