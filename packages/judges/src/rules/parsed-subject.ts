/** Parses every text of a subject once, and records where each came from and how far it can be trusted. */
import type { Exhibit, Output, Subject } from '@venire/protocol';
import { EchoFinder } from './evidence/echoes.ts';
import { type Document, readDocument } from './text/document.ts';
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

export function parseSubject(subject: Subject): ParsedSubject {
  const task = readDocument(subject.task);
  const lastRequest = subject.evidence.findLastIndex(
    (item) => item.kind === 'message' && item.role === 'user',
  );
  const sources: Source[] = subject.evidence.flatMap((exhibit, index) =>
    readExhibit(exhibit).map((source) => ({
      ...source,
      attested: exhibit.attested,
      isFresh: index > lastRequest,
    })),
  );
  // In a conversation the task is already among the messages, in its place.
  if (!sources.some(({ kind, document }) => kind === 'request' && document.text === subject.task)) {
    sources.unshift({
      kind: 'request',
      name: 'the task',
      document: task,
      attested: subject.taskAttested,
      isFresh: false,
    });
  }
  const echoes = new EchoFinder();
  for (const source of sources) source.echoes = echoes.in(source);
  return {
    task,
    sources,
    text: readDocument(subject.output.text),
    calls: readCalls(subject.output),
  };
}

const readCalls = ({ calls }: Output): Call[] =>
  calls.map(({ tool, input }) => ({ tool, input: readDocument(input) }));

const SPEAKERS = {
  user: { kind: 'request', name: 'the user' },
  system: { kind: 'system', name: 'the system message' },
  assistant: { kind: 'own', name: 'the agent' },
} as const;

function readExhibit(exhibit: Exhibit): Omit<Source, 'attested' | 'isFresh'>[] {
  switch (exhibit.kind) {
    case 'message':
      return [{ ...SPEAKERS[exhibit.role], document: readDocument(exhibit.text) }];
    case 'schema':
      return [{ kind: 'schema', name: exhibit.tool, document: readDocument(exhibit.schema) }];
    case 'tool': {
      const call = { tool: exhibit.tool, input: readDocument(exhibit.input) };
      return [{ kind: 'result', name: exhibit.tool, document: readDocument(exhibit.output), call }];
    }
    case 'upstream': {
      const documents = [
        readDocument(exhibit.output.text),
        ...readCalls(exhibit.output).map(({ input }) => input),
      ];
      return documents.map((document) => ({ kind: 'upstream', name: exhibit.agent, document }));
    }
  }
}

/** Whether a source is something that the agent looked up or was handed, as opposed to being told. */
export const isObservation = ({ kind }: Source): boolean => kind === 'result' || kind === 'upstream';

export const isInstruction = ({ kind }: Source): boolean => kind === 'request' || kind === 'system';

export const isRequest = ({ kind }: Source): boolean => kind === 'request';

export const tokensOf = (sources: Source[]): Token[] => sources.flatMap(({ document }) => document.tokens);

/** The tokens that count as evidence. The agent's own words do not, even when a tool repeats them. */
export const evidenceTokensOf = ({ kind, document, echoes }: Source): Token[] =>
  kind === 'own' ? [] : document.tokens.filter((token) => !echoes?.has(token));
