/** A real id in the wrong place: the details beside it, or the call just made, belong to a look-alike. */
import { type Check, clip, type Finding } from '../check.ts';
import { detailKey, Owners } from '../evidence/owners.ts';
import { isInstruction, type Reading } from '../reading.ts';
import { type Passage, passagesOf } from '../text/passages.ts';
import { type Id, isId } from '../text/token.ts';

const MAX_RIVALS = 32;

export const checkAttribution: Check = (reading) => {
  if (!reading.text.tokens.some(isId)) return undefined;
  const owners = new Owners(reading.sources);
  const told = new Set(
    reading.sources.filter(isInstruction).flatMap(({ document }) => document.tokens.map(detailKey)),
  );
  for (const passage of passagesOf(reading.text)) {
    const finding = misplacedDetails(passage, owners, told);
    if (finding) return finding;
  }
  return misreportedCall(reading);
};

/** Some other id has every detail that this one has, and also those that it lacks. */
function misplacedDetails(
  { ids, tokens }: Passage,
  owners: Owners,
  told: Set<string | undefined>,
): Finding | undefined {
  const [id] = ids;
  const details = [...new Map(tokens.map((token) => [detailKey(token), token]))].flatMap(([key, token]) =>
    key && !(isId(token) && token.shape === id.shape)
      ? [{ key, token, holders: owners.of(id.shape, key) }]
      : [],
  );
  const fitting = details.filter(({ holders }) => ids.some(({ key }) => holders.has(key)));
  const stray = details.filter(({ holders }) => holders.size > 0 && !ids.some(({ key }) => holders.has(key)));

  const rivals = new Map<string, Id>();
  for (const { holders } of stray.toSorted((a, b) => a.holders.size - b.holders.size)) {
    for (const [key, rival] of holders) {
      if (rivals.size >= MAX_RIVALS) break;
      rivals.set(key, rival);
    }
  }
  for (const [key, rival] of rivals) {
    if (!fitting.every(({ holders }) => holders.has(key))) continue;
    const taken = stray.filter(({ holders }) => holders.has(key));
    // One detail that the user or the policy gave may be a wish, such as a new date, and not a description.
    if (taken.length < 2 && taken.every((detail) => told.has(detail.key))) continue;
    const listed = clip(taken.map(({ token }) => token.text.trim()).join(', '));
    const reason = `The output gives ${listed} for ${id.text}, but in the evidence that belongs to ${rival.text}.`;
    return { code: 'contradiction', reason };
  }
  return undefined;
}

/** The output is silent on an id that the latest call was about, and names one that no fresh call dealt with. */
function misreportedCall({ sources, text, calls }: Reading): Finding | undefined {
  const fresh = sources.filter(({ call, isFresh }) => call && isFresh);
  const latest = fresh.at(-1);
  if (!latest?.call || calls.length > 0) return undefined;

  // An id in a bare list was only mentioned: nothing was learnt about it.
  const dealtWith = new Set(
    fresh
      .flatMap(({ call, document }) => [
        call?.input.tokens ?? [],
        document.fields?.flatMap(({ isListed, tokens }) => (isListed ? [] : tokens)) ?? document.tokens,
      ])
      .flat()
      .map(({ key }) => key),
  );
  const named = text.tokens.filter(isId);
  const namedKeys = new Set(named.map(({ key }) => key));
  const omitted = new Map(
    latest.call.input.tokens
      .filter(isId)
      .filter(({ key }) => !namedKeys.has(key))
      .map((id) => [id.shape, id]),
  );
  const returned = new Set(latest.document.tokens.map(({ key }) => key));
  const real = new Set(sources.flatMap(({ document }) => document.tokens.filter(isId).map(({ key }) => key)));
  const stranger = named.find(
    ({ key, shape }) => omitted.has(shape) && real.has(key) && !dealtWith.has(key) && !returned.has(key),
  );
  if (!stranger) return undefined;
  const reason = `The output reports on ${stranger.text}, but ${clip(latest.name)} was called on ${omitted.get(stranger.shape)?.text}.`;
  return { code: 'contradiction', reason };
}
