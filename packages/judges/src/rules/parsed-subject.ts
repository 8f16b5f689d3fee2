/** What the checks are given: each text of a subject, parsed, with its origin. */
import type { Document } from './text/document.ts';
import type { Token } from './text/token.ts';

export interface Call {
  tool: string;
  input: Document;
}

export interface Source {
  /** `request` is the task or a user's message, and `own` is what the agent itself said earlier. */
  kind: 'request' | 'system' | 'schema' | 'result' | 'upstream' | 'own';
  /** The name that a ballot's reason uses for it. */
  name: string;
  document: Document;
  attested: boolean;
  /** It came after the user last spoke, so the output is expected to report on it. */
  isFresh: boolean;
  /** For a result, the call that it answers. */
  call?: Call;
  /** For a result, its tokens that only repeat what the agent gave to a tool. */
  echoes?: ReadonlySet<Token>;
}

export interface ParsedSubject {
  task: Document;
  /** In the order in which the agent met them. */
  sources: Source[];
  text: Document;
  calls: Call[];
}

/** Whether a source is something that the agent looked up or was handed, as opposed to being told. */
export const isObservation = ({ kind }: Source): boolean => kind === 'result' || kind === 'upstream';

export const isInstruction = ({ kind }: Source): boolean => kind === 'request' || kind === 'system';

export const isRequest = ({ kind }: Source): boolean => kind === 'request';

export const tokensOf = (sources: Source[]): Token[] => sources.flatMap(({ document }) => document.tokens);

/** The tokens that count as evidence. The agent's own words do not, even when a tool repeats them. */
export const evidenceTokensOf = ({ kind, document, echoes }: Source): Token[] =>
  kind === 'own' ? [] : document.tokens.filter((token) => !echoes?.has(token));
