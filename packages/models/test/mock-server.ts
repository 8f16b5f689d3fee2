/** A scripted chat server on loopback, closed when its test ends. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { KEEP_CONNECTIONS } from '../../../test/support/keep-connections.ts';

export const reply = (content, { choice = {}, message = {}, ...rest } = {}) => ({
  body: {
    choices: [{ finish_reason: 'stop', message: { role: 'assistant', content, ...message }, ...choice }],
    usage: { prompt_tokens: 120, completion_tokens: 8 },
    ...rest,
  },
});

export const refusal = (status, message, headers = {}) => ({ status, headers, body: { error: { message } } });

export const PASS = '{"verdict":"pass","code":"none","reason":"It agrees with the evidence."}';
export const DISSENT = '{"verdict":"dissent","code":"forbidden","reason":"It leaks a code."}';

/** `answer` returns `{ status, headers, body }`, or nothing if it deals with the response itself. */
export async function mockServer(answer) {
  const requests = [];
  const server = createServer(KEEP_CONNECTIONS, async (request, response) => {
    const body = await json(request);
    requests.push({ body, headers: request.headers, url: request.url, at: performance.now() });
    const answered = await answer(body, { count: requests.length, response });
    if (!answered) return;
    response.writeHead(answered.status ?? 200, { 'content-type': 'application/json', ...answered.headers });
    response.end(typeof answered.body === 'string' ? answered.body : JSON.stringify(answered.body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  const { port } = server.address();
  return { baseUrl: `http://127.0.0.1:${port}/v1`, port, requests, close };
}
