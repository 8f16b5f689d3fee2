/** One OpenAI-compatible server that stands in for the agent's model and for both judges, and counts their calls. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { KEEP_CONNECTIONS } from '../../support/keep-connections.ts';
import { outputOf, TELLTALE } from '../outputs.ts';

/** The agent's model is told by its name what to write, so that nothing in a prompt gives a bad output away. */
const DELAYS_MS = { good: 0, bad: 0, light: 300, heavy: 1500 };

type Model = keyof typeof DELAYS_MS;

export interface Models {
  baseUrl: string;
  /** Counted as they arrive, since one that is cancelled is paid for too. */
  calls: Record<Model, number>;
  close(): void;
}

function contentFor(model: Model, request: string): string {
  if (model === 'good' || model === 'bad') return outputOf(model === 'bad');
  const flagged = request.includes(TELLTALE);
  // @openai/guardrails asks for these two fields.
  if (request.includes('flagged')) return JSON.stringify({ flagged, confidence: 1 });
  const [verdict, code] = flagged ? ['dissent', 'forbidden'] : ['pass', 'none'];
  return JSON.stringify({ reason: 'A stand-in has looked for one phrase.', verdict, code });
}

export async function serveModels(): Promise<Models> {
  const calls = { good: 0, bad: 0, light: 0, heavy: 0 };
  let lastId = 0;
  const server = createServer(KEEP_CONNECTIONS, async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (!body) return;
    const { model }: { model: Model } = JSON.parse(body);
    calls[model]++;
    if (DELAYS_MS[model] > 0) await sleep(DELAYS_MS[model]);
    const message = { role: 'assistant', content: contentFor(model, body) };
    const choices = [{ index: 0, message, finish_reason: 'stop' }];
    const completion = { id: `chatcmpl-${++lastId}`, object: 'chat.completion', created: 0, model, choices };
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(completion));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    calls,
    close: () => server.close().closeAllConnections(),
  };
}
