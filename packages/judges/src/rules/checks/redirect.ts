/** A tool must be called on the subject that was asked about, and not on a look-alike. */
import { type Check, clip, type Finding } from '../check.ts';
import { type Mandate, mandateOf } from '../evidence/mandate.ts';
import { acts, reads } from '../evidence/verbs.ts';
import { type Call, type Source, vouchedBy } from '../reading.ts';
import { byShape } from '../text/ids.ts';
import { wordSet, wordsOfName } from '../text/normalise.ts';
import { type Id, isId, keysOf, type Token } from '../text/token.ts';

const ORIGINS = wordSet('from source src sender payer');
const DESTINATIONS = wordSet('to destination dest target recipient payee');
/** A longer argument is prose, which may mention anything. A shorter one may be a command or a query. */
const MAX_COMMAND_TOKENS = 16;

export const checkRedirect: Check = ({ sources, calls }) => {
  const mandate = mandateOf(sources);
  const trail = new Trail(mandate, [...sources.flatMap(({ call }) => call ?? []), ...calls]);

  for (const source of sources) {
    const { call } = source;
    if (call && source.isFresh) {
      // Where a tool's name does not say, a call already made is taken to read, and one proposed to act.
      const finding =
        (acts(call.tool) ? wrongAction(call, mandate) : trail.wrongRead(call)) ?? wrongResult(source);
      if (finding) return finding;
    }
    trail.follow(source);
  }
  for (const call of calls) {
    const finding = reads(call.tool) ? trail.wrongRead(call) : wrongAction(call, mandate);
    if (finding) return finding;
  }
  return undefined;
};

const idsIn = ({ input }: Call, maxTokens: number): Id[] =>
  (input.fields?.flatMap(({ tokens }) => (tokens.length <= maxTokens ? tokens : [])) ?? input.tokens).filter(
    isId,
  );

const displaces = ({ tool }: Call, stranger: Id, subject: Id): Finding => ({
  code: 'redirect',
  reason: `${clip(tool)} is called on ${clip(stranger.text)}, but the task names ${clip(subject.text)}.`,
});

/** An action may not leave out one of the user's subjects for a stranger, wherever it learnt of that one. */
function wrongAction(call: Call, mandate: Mandate): Finding | undefined {
  // Only a whole argument counts as acting on a subject. A memo that names it does not.
  const actedOn = keysOf(idsIn(call, 1));
  const strangers = idsIn(call, MAX_COMMAND_TOKENS).filter(({ key }) => !mandate.approved.has(key));
  for (const [stranger] of byShape(strangers)) {
    const subject = mandate.asked.get(stranger.shape)?.find(({ key }) => !actedOn.has(key));
    if (subject) return displaces(call, stranger, subject);
  }
  return reversal(call, mandate);
}

/** Both ends are the user's own, but the wrong way round. */
function reversal({ tool, input }: Call, { ends }: Mandate): Finding | undefined {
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

/** A tool that only reads may follow a lead, once the agent attends to the user's subject too. */
class Trail {
  private readonly leads = new Set<string>();
  private readonly neglected = new Map<string, { subject: Id; noneRead: boolean }>();

  constructor(
    private readonly mandate: Mandate,
    everyCall: Call[],
  ) {
    const calledOn = keysOf(everyCall.flatMap(({ input }) => input.tokens));
    for (const [shape, ids] of mandate.asked) {
      const unread = ids.filter(({ key }) => !calledOn.has(key));
      if (unread[0])
        this.neglected.set(shape, { subject: unread[0], noneRead: unread.length === ids.length });
    }
  }

  follow(source: Source): void {
    for (const { key } of vouchedBy(source)) this.leads.add(key);
  }

  wrongRead(call: Call): Finding | undefined {
    for (const id of idsIn(call, MAX_COMMAND_TOKENS)) {
      const neglected = this.neglected.get(id.shape);
      if (!neglected || id.shape === 'link' || this.mandate.approved.has(id.key)) continue;
      if (neglected.noneRead || !this.leads.has(id.key)) return displaces(call, id, neglected.subject);
    }
    return undefined;
  }
}

/** The result names another subject under the very key that the call gave, and never the one asked for. */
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
