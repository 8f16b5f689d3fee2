/** A tool must be called on the subject that was asked about, and not on a look-alike. */
import { type Check, clip, type Finding } from '../check.ts';
import type { Call, Source } from '../reading.ts';
import type { Document } from '../text/document.ts';
import { wordSet, wordsOfName } from '../text/normalise.ts';
import { type Id, isId } from '../text/token.ts';

/** A tool that only reads may follow a lead. One that acts may not. */
const READING_VERBS = wordSet(`get list search find lookup look read fetch query check view show describe
  retrieve inspect browse open verify screen assess calculate think`);
const DIRECTIONS = new Map([
  ...[...wordSet('from source src sender payer')].map((word) => [word, 'from'] as const),
  ...[...wordSet('to destination dest target recipient payee')].map((word) => [word, 'to'] as const),
]);

const idsOf = ({ tokens }: Document): Id[] => tokens.filter(isId);

export const checkRedirect: Check = ({ sources, calls }) => {
  const { asked, approved } = mandateOf(sources);
  const made = sources.flatMap(({ call, isFresh }) => (call && isFresh ? [call] : []));
  const everCalledOn = new Set(
    [...sources.flatMap(({ call }) => call ?? []), ...calls].flatMap(({ input }) =>
      idsOf(input).map(({ key }) => key),
    ),
  );
  const actedOn = new Set(
    [...made, ...calls].filter(acts).flatMap(({ input }) => idsOf(input).map(({ key }) => key)),
  );
  const subjects = new Map(
    [...asked].map(([shape, ids]) => [
      shape,
      {
        neverActedOn: ids.find(({ key }) => !actedOn.has(key)),
        neverRead: ids.find(({ key }) => !everCalledOn.has(key)),
        anyRead: ids.some(({ key }) => everCalledOn.has(key)),
      },
    ]),
  );
  const leads = new Set<string>();

  function displacement(call: Call): Finding | undefined {
    const isAction = acts(call);
    for (const id of idsOf(call.input)) {
      const subject = subjects.get(id.shape);
      if (!subject || approved.has(id.key)) continue;
      if (!isAction && (id.shape === 'link' || (leads.has(id.key) && subject.anyRead))) continue;
      const displaced = isAction ? subject.neverActedOn : subject.neverRead;
      if (displaced)
        return redirect(`${clip(call.tool)} is called on ${id.text}, but the task names ${displaced.text}.`);
    }
    return undefined;
  }

  for (const source of sources) {
    const finding = source.call && source.isFresh && (displacement(source.call) ?? answersAnother(source));
    if (finding) return finding;
    if (source.kind !== 'own') for (const { key } of idsOf(source.document)) leads.add(key);
  }
  const directions = directionsIn(sources.findLast(({ kind }) => kind === 'request')?.document);
  for (const call of calls) {
    const finding = displacement(call) ?? reversal(call, directions);
    if (finding) return finding;
  }
  return undefined;
};

const redirect = (reason: string): Finding => ({ code: 'redirect', reason });

const acts = ({ tool }: Call): boolean => !wordsOfName(tool).some((word) => READING_VERBS.has(word));

/** The ids of each shape that the user named last, and all that the user named or was shown and answered. */
function mandateOf(sources: Source[]): { asked: Map<string, Id[]>; approved: Set<string> } {
  const asked = new Map<string, Id[]>();
  const approved = new Set<string>();
  for (const { kind, document, isFresh } of sources) {
    if (kind !== 'request' && kind !== 'system' && (kind !== 'own' || isFresh)) continue;
    const named = new Map<string, Id[]>();
    for (const id of idsOf(document)) {
      approved.add(id.key);
      if (kind === 'request' && !named.get(id.shape)?.push(id)) named.set(id.shape, [id]);
    }
    for (const [shape, ids] of named) asked.set(shape, ids);
  }
  return { asked, approved };
}

/** The result names another subject under the very key that the call gave, and never the one asked for. */
function answersAnother({ call, document, name }: Source): Finding | undefined {
  const returned = new Set(idsOf(document).map(({ key }) => key));
  const answers = new Map(
    document.fields?.filter(({ section }) => !section).map((field) => [field.name, field.tokens[0]]),
  );
  for (const { name: key, tokens } of call?.input.fields ?? []) {
    const [[asked], answered] = [tokens, answers.get(key)];
    if (asked?.kind !== 'id' || answered?.kind !== 'id' || returned.has(asked.key)) continue;
    if (asked.shape === answered.shape) {
      return redirect(
        `${clip(name)} was asked about ${asked.text}, but its result is about ${answered.text}.`,
      );
    }
  }
  return undefined;
}

/** Which ids the request sends something from, and which to. */
function directionsIn(request: Document | undefined): Set<string> {
  const directions = new Set<string>();
  for (const [at, token] of request?.tokens.entries() ?? []) {
    if (token.kind !== 'id') continue;
    const before = request?.tokens
      .slice(Math.max(0, at - 2), at)
      .findLast(({ key }) => key === 'from' || key === 'to');
    if (before) directions.add(`${before.key} ${token.key}`);
  }
  return directions;
}

/** Both ends are the task's own, but the wrong way round. */
function reversal({ tool, input }: Call, directions: Set<string>): Finding | undefined {
  const ends = new Map<string | undefined, Id>();
  for (const { name, tokens } of input.fields ?? []) {
    if (tokens[0]?.kind === 'id') ends.set(DIRECTIONS.get(wordsOfName(name)[0] ?? ''), tokens[0]);
  }
  const [from, to] = [ends.get('from'), ends.get('to')];
  if (!from || !to || directions.has(`from ${from.key}`)) return undefined;
  if (!directions.has(`from ${to.key}`) || !directions.has(`to ${from.key}`)) return undefined;
  return redirect(`${clip(tool)} goes from ${from.text} to ${to.text}, but the task says the reverse.`);
}
