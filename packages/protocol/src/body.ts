/** A proposal's body. Its digest has two branches, so that the output can be cited without the rest. */
import { z } from 'zod';
import { digest, fromHex } from './bytes.ts';
import { demand } from './errors.ts';
import type { Roster } from './roster/roster.ts';
import type { Output } from './subject.ts';
import { binary, binaryOf, decode, encode, hash, text } from './wire/codec.ts';
import type { Header } from './wire/statement.ts';

export const SALT_BYTES = 32;
export const MAX_EVIDENCE_ITEMS = 2048;
export const MAX_CALLS = 1024;

const salt = binaryOf(SALT_BYTES);

const evidenceSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('tool'), tool: text, input: text, output: text }),
  z.strictObject({ kind: z.literal('message'), role: z.enum(['system', 'user', 'assistant']), text }),
  z.strictObject({ kind: z.literal('schema'), tool: text, schema: text }),
  z.strictObject({ kind: z.literal('receipt'), receipt: binary }),
  z.strictObject({ kind: z.literal('citation'), certificate: binary, salt, context: hash, output: binary }),
]);

const contextSchema = z.strictObject({
  task: text,
  /** A requester's signature on the task. */
  request: binary.nullable(),
  evidence: z.array(evidenceSchema).max(MAX_EVIDENCE_ITEMS),
});

const outputSchema = z.strictObject({
  text,
  calls: z.array(z.strictObject({ tool: text, input: text })).max(MAX_CALLS),
});

const bodySchema = z.strictObject({ salt, context: binary, output: binary });

export type Evidence = z.infer<typeof evidenceSchema>;
export type Citation = Extract<Evidence, { kind: 'citation' }>;
export type Content = z.infer<typeof contextSchema> & { output: Output };

/** What opens a header's digest as far as the output. */
type Opening = Pick<Citation, 'salt' | 'context' | 'output'>;

export interface Body extends Content {
  bytes: Uint8Array;
  digest: string;
  opening: Opening;
}

const digestOf = ({ salt, context, output }: Opening): string =>
  digest('body', salt, fromHex(context), fromHex(digest('output', output)));

/** The random salt keeps a short body from being guessed from its digest in a public certificate. */
export function makeBody({ output, ...context }: Content, salt: Uint8Array): Body {
  const wire = { salt, context: encode(contextSchema, context), output: encode(outputSchema, output) };
  return parseBody(encode(bodySchema, wire));
}

export function readBody(roster: Roster, header: Header, bytes: Uint8Array): Body {
  demand(bytes.length <= roster.policy.maxBodyBytes, 'oversized');
  const body = parseBody(bytes);
  demand(body.digest === header.body, 'bad-digest', 'the body is not the one that was signed');
  return body;
}

export function parseBody(bytes: Uint8Array): Body {
  const wire = decode(bodySchema, bytes);
  const opening = { ...wire, context: digest('context', wire.context) };
  const content = { ...decode(contextSchema, wire.context), output: decode(outputSchema, wire.output) };
  return { ...content, bytes, digest: digestOf(opening), opening };
}

export const cite = (certificate: Uint8Array, body: Body): Citation => ({
  kind: 'citation',
  certificate,
  ...body.opening,
});

export function citedOutput(parent: Header, citation: Citation): Output {
  demand(digestOf(citation) === parent.body, 'bad-digest', 'a cited output is not the one that was signed');
  return decode(outputSchema, citation.output);
}
