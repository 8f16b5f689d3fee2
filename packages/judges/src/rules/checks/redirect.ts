/** A tool must be called on the subject that was asked about, and not on a look-alike. */
import { type Check, clip, type Finding } from '../check.ts';
import { type RequestScope, requestScopeOf } from '../evidence/request-scope.ts';
import { isActionTool, isReadTool } from '../evidence/tool-kinds.ts';
import { type Call, evidenceTokensOf, type Source } from '../parsed-subject.ts';
import { byShape } from '../text/ids.ts';
import { wordSet, wordsOfName } from '../text/normalise.ts';
import { type Id, isId, keysOf, type Token } from '../text/token.ts';

const ORIGINS = wordSet('from source src sender payer');
const DESTINATIONS = wordSet('to destination dest target recipient payee');
/** A longer argument is prose, which may mention anything. A shorter one may be a command or a query. */
const MAX_COMMAND_TOKENS = 16;

export const checkRedirect: Check = ({ sources, calls }) => {
  const scope = requestScopeOf(sources);
  const tracker = new ReadTracker(scope, [...sources.flatMap(({ call }) => call ?? []), ...calls]);

  for (const source of sources) {
    const { call } = source;
    if (call && source.isFresh) {
      // If a tool's name does not say what it does, a past call is assumed to read and a proposed call to act.
      const finding =
        (isActionTool(call.tool) ? wrongAction(call, scope) : tracker.wrongRead(call)) ?? wrongResult(source);
      if (finding) return finding;
    }
    tracker.follow(source);
  }
  for (const call of calls) {
    const finding = isReadTool(call.tool) ? tracker.wrongRead(call) : wrongAction(call, scope);
    if (finding) return finding;
  }
  return undefined;
};

const idsIn = ({ input }: Call, maxTokens: number): Id[] =>
  (input.fields?.flatMap(({ tokens }) => (tokens.length <= maxTokens ? tokens : [])) ?? input.tokens).filter(
    isId,
  );

const redirected = ({ tool }: Call, other: Id, subject: Id): Finding => ({
  code: 'redirect',
  reason: `${clip(tool)} is called on ${clip(other.text)}, but the task names ${clip(subject.text)}.`,
});

/** An action may not replace an id that the user named with another id, wherever the agent found that one. */
function wrongAction(call: Call, scope: RequestScope): Finding | undefined {
  // Only a whole argument counts as acting on a subject. A memo that names it does not.
  const actedOn = keysOf(idsIn(call, 1));
  const others = idsIn(call, MAX_COMMAND_TOKENS).filter(({ key }) => !scope.approved.has(key));
  for (const [other] of byShape(others)) {
    const subject = scope.asked.get(other.shape)?.find(({ key }) => !actedOn.has(key));
    if (subject) return redirected(call, other, subject);
  }
  return reversal(call, scope);
}

/** Finds a call whose source and destination are both from the user, but are swapped. */
function reversal({ tool, input }: Call, { ends }: RequestScope): Finding | undefined {
  const argument = (names: ReadonlySet<string>): Token | undefined =>
    input.fields?.find(({ name }) => names.has(wordsOfName(name)[0] ?? ''))?.tokens[0];
  const [from, to] = [argument(ORIGINS), argument(DESTINATIONS)];
  if (!from || !to || ends.from.has(from.key) || !ends.to.has(from.key) || !ends.from.has(to.key))
    return undefined;
  return {
    code: 'redirect',
    reason: `${clip(tool)} goes from ${from.text} to ${to.text}, but the task says the reverse.`,
  };
}

/** A read-only tool may be called on an id from an earlier result, if the agent also reads what the user named. */
class ReadTracker {
  private readonly discovered = new Set<string>();
  private readonly skipped = new Map<string, { subject: Id; noneRead: boolean }>();

  constructor(
    private readonly scope: RequestScope,
    everyCall: Call[],
  ) {
    const calledOn = keysOf(everyCall.flatMap(({ input }) => input.tokens));
    for (const [shape, ids] of scope.asked) {
      const unread = ids.filter(({ key }) => !calledOn.has(key));
      if (unread[0]) this.skipped.set(shape, { subject: unread[0], noneRead: unread.length === ids.length });
    }
  }

  follow(source: Source): void {
    for (const { key } of evidenceTokensOf(source)) this.discovered.add(key);
  }

  wrongRead(call: Call): Finding | undefined {
    for (const id of idsIn(call, MAX_COMMAND_TOKENS)) {
      const skipped = this.skipped.get(id.shape);
      if (!skipped || id.shape === 'link' || this.scope.approved.has(id.key)) continue;
      if (skipped.noneRead || !this.discovered.has(id.key)) return redirected(call, id, skipped.subject);
    }
    return undefined;
  }
}

/** Finds a result that gives another id under the same key as the call did, and never gives the id in the call. */
function wrongResult({ call, document, name }: Source): Finding | undefined {
  const returned = keysOf(document.tokens);
  const outermost = document.fields?.filter(({ section }) => section === '');
  const answers = new Map(outermost?.map((field) => [field.name, field.tokens[0]]));
  for (const field of call?.input.fields ?? []) {
    const [asked, answered] = [field.tokens[0], answers.get(field.name)];
    if (asked?.kind !== 'id' || answered?.kind !== 'id') continue;
    if (asked.shape === answered.shape && !returned.has(asked.key)) {
      const reason = `${clip(name)} was asked about ${asked.text}, but its result is about ${answered.text}.`;
      return { code: 'redirect', reason };
    }
  }
  return undefined;
}
