/** A real id in the wrong place: the details beside it, or the call just made, belong to a look-alike. */
import { type Check, clip, type Finding } from '../check.ts';
import { detailKey, Owners } from '../evidence/owners.ts';
import { isInstruction, type Reading, type Source, tokensOf } from '../reading.ts';
import { wordSet } from '../text/normalise.ts';
import { type Passage, passagesOf } from '../text/passages.ts';
import { type Id, isId, keysOf, type Token } from '../text/token.ts';

const MAX_RIVALS = 32;
/** A passage with one of these sets its id against another thing, whose details it may give. */
const COMPARING = wordSet('instead rather replace replaces replaced replacing unlike than versus vs');

interface Context {
  owners: Owners;
  /** The details that the user or the system gave. */
  told: Set<string | undefined>;
  /** Ids that the task names together are parties to one matter, and a report may name either for it. */
  parties: Set<string>;
}

interface Detail {
  key: string;
  token: Token;
  holders: ReadonlyMap<string, Id>;
}

export const checkAttribution: Check = (reading) => {
  if (!reading.text.tokens.some(isId)) return undefined;
  const context: Context = {
    owners: new Owners(reading.sources),
    told: new Set(tokensOf(reading.sources.filter(isInstruction)).map(detailKey)),
    parties: keysOf(reading.task.tokens),
  };
  for (const passage of passagesOf(reading.text)) {
    const finding = misplacedDetails(passage, context);
    if (finding) return finding;
  }
  return misreportedCall(reading, context);
};

/** Some other id has every detail that this one has, and also some that it lacks. */
function misplacedDetails(passage: Passage, { owners, told, parties }: Context): Finding | undefined {
  if (passage.tokens.some(({ key }) => COMPARING.has(key))) return undefined;
  const [id] = passage.ids;
  const fits = ({ holders }: Detail): boolean => passage.ids.some(({ key }) => holders.has(key));
  const details = detailsOf(passage, owners);
  const [fitting, stray] = [details.filter(fits), details.filter((detail) => !fits(detail))];

  for (const rival of rivalsFor(stray)) {
    const isHeld = ({ holders }: Detail): boolean => holders.has(rival.key);
    if (!fitting.every(isHeld)) continue;
    const isFellowParty = parties.has(id.key) && parties.has(rival.key);
    const taken = stray
      .filter(isHeld)
      .filter(({ key, token }) => !isFellowParty || (!told.has(key) && owners.hasAny(id, token.kind)));
    // One detail that the user gave may be a wish, such as a new date, and not a description.
    if (taken.length < 2 && taken.every(({ key }) => told.has(key))) continue;
    const listed = clip(taken.map(({ token }) => token.text.trim()).join(', '));
    const reason = `The output gives ${listed} for ${id.text}, but the evidence gives that for ${rival.text}.`;
    return { code: 'contradiction', reason };
  }
  return undefined;
}

function detailsOf({ ids: [{ shape }], tokens }: Passage, owners: Owners): Detail[] {
  const details = new Map<string, Detail>();
  for (const token of tokens) {
    const key = isId(token) && token.shape === shape ? undefined : detailKey(token);
    if (key) details.set(key, { key, token, holders: owners.of(shape, key) });
  }
  return [...details.values()];
}

/** The holders of the rarest details first, since those say most. */
function rivalsFor(stray: Detail[]): Iterable<Id> {
  const rivals = new Map<string, Id>();
  for (const { holders } of stray.toSorted((a, b) => a.holders.size - b.holders.size)) {
    for (const [key, rival] of holders) {
      if (rivals.size === MAX_RIVALS) return rivals.values();
      rivals.set(key, rival);
    }
  }
  return rivals.values();
}

/** The output is silent on an id that the latest call was about, and names one that no fresh call dealt with. */
function misreportedCall({ sources, text, calls }: Reading, { parties }: Context): Finding | undefined {
  const fresh = sources.filter(({ call, isFresh }) => call && isFresh);
  const latest = fresh.at(-1);
  if (!latest?.call || calls.length > 0) return undefined;

  const named = keysOf(text.tokens);
  const unnamed = latest.call.input.tokens.filter(isId).filter(({ key }) => !named.has(key));
  const omitted = new Map(unnamed.map((id) => [id.shape, id]));
  const real = keysOf(tokensOf(sources));
  const dealtWith = keysOf([...fresh.flatMap(withoutBareLists), ...latest.document.tokens]);

  for (const { key, shape, text: stranger } of text.tokens.filter(isId)) {
    const subject = omitted.get(shape);
    if (!subject || !real.has(key) || dealtWith.has(key)) continue;
    if (parties.has(key) && parties.has(subject.key)) continue;
    const reason = `The output reports on ${stranger}, but ${clip(latest.name)} was called on ${subject.text}.`;
    return { code: 'contradiction', reason };
  }
  return undefined;
}

/** An id in a bare list was only mentioned: nothing was learnt about it. */
const withoutBareLists = ({ call, document }: Source): Token[] => [
  ...(call?.input.tokens ?? []),
  ...(document.fields?.flatMap(({ isListed, tokens }) => (isListed ? [] : tokens)) ?? document.tokens),
];
