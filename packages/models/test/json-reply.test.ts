import { expect, test } from 'vitest';
import { z } from 'zod';
import { findJsonObject, readJsonReply } from '../src/json-reply.ts';

const schema = z.object({ n: z.number() });

test.each([
  ['{"n":1}', 1, 1],
  [' ```json\n{"n":1}\n``` ', 1, 1],
  ['<think>Hm.</think>\n{"n":1}', 1, 1],
  ['<thinking>Is it {"n":2}?</thinking>{"n":1}', 1, undefined],
  ['Here it is: {"n":1}.', undefined, 1],
  ['<think>It is {"n":1}', undefined, 1],
  ['{"n":1} {"n":2}', undefined, undefined],
  ['{"n":"1"}', undefined, undefined],
  ['{"n":1', undefined, undefined],
  ['', undefined, undefined],
])('%j gives %s as a whole reply, and %s when words around it are ignored', (reply, whole, found) => {
  expect([readJsonReply(reply, schema)?.n, findJsonObject(reply, schema)?.n]).toEqual([whole, found]);
});
