/** Parses every text of a subject once, and records where each came from and how far it can be trusted. */
import type { CheckedEvidence, Output, Subject } from '@venire/protocol';
import { EchoFinder } from './evidence/echoes.ts';
import type { Call, ParsedSubject, Source } from './parsed-subject.ts';
import { readDocument } from './text/document.ts';

export function parseSubject(subject: Subject): ParsedSubject {
  const task = readDocument(subject.task);
  const lastRequest = subject.evidence.findLastIndex(
    (item) => item.kind === 'message' && item.role === 'user',
  );
  const sources: Source[] = subject.evidence.flatMap((piece, index) =>
    sourcesOf(piece).map((source) => ({
      ...source,
      attested: piece.attested,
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

function sourcesOf(piece: CheckedEvidence): Omit<Source, 'attested' | 'isFresh'>[] {
  switch (piece.kind) {
    case 'message':
      return [{ ...SPEAKERS[piece.role], document: readDocument(piece.text) }];
    case 'schema':
      return [{ kind: 'schema', name: piece.tool, document: readDocument(piece.schema) }];
    case 'tool': {
      const call = { tool: piece.tool, input: readDocument(piece.input) };
      return [{ kind: 'result', name: piece.tool, document: readDocument(piece.output), call }];
    }
    case 'upstream': {
      const documents = [
        readDocument(piece.output.text),
        ...readCalls(piece.output).map(({ input }) => input),
      ];
      return documents.map((document) => ({ kind: 'upstream', name: piece.agent, document }));
    }
  }
}
