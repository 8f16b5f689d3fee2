/** Parses every text of a subject once, and records where each came from and how far it can be trusted. */
import type { Exhibit, Output, Subject } from '@venire/protocol';
import { EchoFinder } from './evidence/echoes.ts';
import type { Call, ParsedSubject, Source } from './parsed-subject.ts';
import { readDocument } from './text/document.ts';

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
