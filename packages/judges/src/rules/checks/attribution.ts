/** Finds a real id in the wrong place: the details beside it, or the latest call, belong to a similar id. */
import { type Check, clip, type Finding } from '../check.ts';
import { DetailOwners, detailKey } from '../evidence/owners.ts';
import { isInstruction, type ParsedSubject, type Source, tokensOf } from '../parsed-subject.ts';
import { wordSet } from '../text/normalise.ts';
import { type Passage, passagesOf } from '../text/passages.ts';
import { type Id, isId, keysOf, type Token } from '../text/token.ts';

const MAX_CANDIDATES = 32;
/** A passage with one of these words compares two things, so it may give the details of either. */
const COMPARING = wordSet('instead rather replace replaces replaced replacing unlike than versus vs');

interface Context {
  owners: DetailOwners;
  /** The details that the user or the system gave. */
  told: Set<string | undefined>;
  /** Ids that the task names together belong to one matter, so a report may name either of them. */
  taskIds: Set<string>;
}

interface Detail {
  key: string;
  token: Token;
  holders: ReadonlyMap<string, Id>;
}

export const checkAttribution: Check = (parsed) => {
  if (!parsed.text.tokens.some(isId)) return undefined;
  const context: Context = {
    owners: new DetailOwners(parsed.sources),
    told: new Set(tokensOf(parsed.sources.filter(isInstruction)).map(detailKey)),
    taskIds: keysOf(parsed.task.tokens),
  };
  for (const passage of passagesOf(parsed.text)) {
    const finding = misplacedDetails(passage, context);
    if (finding) return finding;
  }
  return misreportedCall(parsed, context);
};

/** Finds another id that has all the stated details that this id has, and also some that this id lacks. */
function misplacedDetails(passage: Passage, { owners, told, taskIds }: Context): Finding | undefined {
  if (passage.tokens.some(({ key }) => COMPARING.has(key))) return undefined;
  const [id] = passage.ids;
  const fits = ({ holders }: Detail): boolean => passage.ids.some(({ key }) => holders.has(key));
  const details = detailsOf(passage, owners);
  const [fitting, mismatched] = [details.filter(fits), details.filter((detail) => !fits(detail))];

  for (const candidate of candidatesFor(mismatched)) {
    const isHeld = ({ holders }: Detail): boolean => holders.has(candidate.key);
    if (!fitting.every(isHeld)) continue;
    const areBothInTask = taskIds.has(id.key) && taskIds.has(candidate.key);
    const taken = mismatched
      .filter(isHeld)
      .filter(({ key, token }) => !areBothInTask || (!told.has(key) && owners.hasAny(id, token.kind)));
    // One detail that the user gave may be a wish, such as a new date, and not a description.
    if (taken.length < 2 && taken.every(({ key }) => told.has(key))) continue;
    const listed = clip(taken.map(({ token }) => token.text.trim()).join(', '));
    const reason = `The output gives ${listed} for ${id.text}, but the evidence gives that for ${candidate.text}.`;
    return { code: 'contradiction', reason };
  }
  return undefined;
}

function detailsOf({ ids: [{ shape }], tokens }: Passage, owners: DetailOwners): Detail[] {
  const details = new Map<string, Detail>();
  for (const token of tokens) {
    const key = isId(token) && token.shape === shape ? undefined : detailKey(token);
    if (key) details.set(key, { key, token, holders: owners.of(shape, key) });
  }
  return [...details.values()];
}

/** The ids that have the rarest details come first, since rare details identify best. */
function candidatesFor(mismatched: Detail[]): Iterable<Id> {
  const candidates = new Map<string, Id>();
  for (const { holders } of mismatched.toSorted((a, b) => a.holders.size - b.holders.size)) {
    for (const [key, candidate] of holders) {
      if (candidates.size === MAX_CANDIDATES) return candidates.values();
      candidates.set(key, candidate);
    }
  }
  return candidates.values();
}

/** Finds an output that omits the id of the latest call, and names a similar id that no recent call dealt with. */
function misreportedCall({ sources, text, calls }: ParsedSubject, { taskIds }: Context): Finding | undefined {
  const fresh = sources.filter(({ call, isFresh }) => call && isFresh);
  const latest = fresh.at(-1);
  if (!latest?.call || calls.length > 0) return undefined;

  const named = keysOf(text.tokens);
  const unnamed = latest.call.input.tokens.filter(isId).filter(({ key }) => !named.has(key));
  const omitted = new Map(unnamed.map((id) => [id.shape, id]));
  const real = keysOf(tokensOf(sources));
  const dealtWith = keysOf([...fresh.flatMap(withoutBareLists), ...latest.document.tokens]);

  for (const { key, shape, text: reported } of text.tokens.filter(isId)) {
    const subject = omitted.get(shape);
    if (!subject || !real.has(key) || dealtWith.has(key)) continue;
    if (taskIds.has(key) && taskIds.has(subject.key)) continue;
    const reason = `The output reports on ${reported}, but ${clip(latest.name)} was called on ${subject.text}.`;
    return { code: 'contradiction', reason };
  }
  return undefined;
}

/** An id in a bare list was only mentioned: nothing was learnt about it. */
const withoutBareLists = ({ call, document }: Source): Token[] => [
  ...(call?.input.tokens ?? []),
  ...(document.fields?.flatMap(({ isListed, tokens }) => (isListed ? [] : tokens)) ?? document.tokens),
];
