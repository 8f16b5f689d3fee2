/** A cluster with its gateway, in front of an upstream that each test scripts anew. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import OpenAI from 'openai';
import { expect } from 'vitest';
import { answerTo } from '../../apps/gateway/test/replies.ts';
import { TestCluster, venire } from './cluster.ts';
import { KEEP_CONNECTIONS } from './keep-connections.ts';

export const UPSTREAM_KEY = 'sk-fake-canary';

export const FORMS = [
  { route: '/chat/completions', stream: false },
  { route: '/chat/completions', stream: true },
  { route: '/responses', stream: false },
  { route: '/responses', stream: true },
];

export const question = ({ route, stream }, content = 'Name a colour.') => ({
  model: 'm',
  stream,
  ...(route === '/responses' ? { input: content } : { messages: [{ role: 'user', content }] }),
});

export class TestGateway extends TestCluster {
  requests = [];
  access = {};
  #answer;
  #server = createServer(KEEP_CONNECTIONS, async (request, response) => {
    const raw = await text(request);
    const body = raw && JSON.parse(raw);
    this.requests.push({ raw, body, url: request.url, headers: request.headers });
    const answered = await this.#answer(body, response);
    if (!answered) return;
    response.writeHead(answered.status ?? 200, { 'content-type': 'application/json', ...answered.headers });
    response.end(typeof answered.body === 'string' ? answered.body : JSON.stringify(answered.body));
  });

  async start({ gateway = {}, ...config }) {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    const baseUrl = `http://127.0.0.1:${this.#server.address().port}/v1`;
    const upstream = { baseUrl, apiKeyEnv: 'UPSTREAM_KEY', ...gateway.upstream };
    await this.init({
      auditors: 4,
      judges: { sentry: { use: 'rules', forbid: ['ZEBRA-7'] } },
      policy: { probation: 0, spotChecks: 0 },
      ...config,
      gateway: { listen: '127.0.0.1:0', ...gateway, upstream },
    });
    for (const agent of Object.keys(config.agents))
      this.access[agent] = JSON.parse(await this.succeed('env', agent, '--json'));
    await this.up();
    return this;
  }

  async up() {
    const result = await venire(['up', '--detach'], { cwd: this.cwd, env: { UPSTREAM_KEY } });
    expect(result.status, result.stderr).toBe(0);
    return result;
  }

  /** `answer` returns `{ status, headers, body }`, or nothing if it deals with the response itself. */
  script(answer) {
    this.requests = [];
    this.#answer = answer;
  }

  /** One answer a request, and the last one for ever. */
  say(...answers) {
    this.script((body) => answerTo(body, answers[this.requests.length - 1] ?? answers.at(-1)));
  }

  fetch(agent, route, body?, init = {}) {
    const { baseUrl, apiKey } = this.access[agent];
    return fetch(baseUrl + route, {
      method: body === undefined ? 'GET' : 'POST',
      body: typeof body === 'object' ? JSON.stringify(body) : body,
      ...init,
      headers: { authorization: `Bearer ${apiKey}`, 'content-type': 'application/json', ...init.headers },
    });
  }

  async ask(agent, route, body?, init?) {
    const response = await this.fetch(agent, route, body, init);
    const text = await response.text();
    const json = response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : undefined;
    return { status: response.status, headers: response.headers, text, json, error: json?.error };
  }

  sdk(agent) {
    return new OpenAI({ baseURL: this.access[agent].baseUrl, apiKey: this.access[agent].apiKey });
  }

  async dossier(agent, id) {
    return JSON.parse(await this.succeed('ledger', 'show', id, '--peer', agent, '--json'));
  }

  async dispose() {
    this.#server.close().closeAllConnections();
    await super.dispose();
  }
}
