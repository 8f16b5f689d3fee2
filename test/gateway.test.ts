import '@venire/peer/polyfill';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { answerTo, chunks, completion, events, sseOf, streamed } from '../apps/gateway/test/replies.ts';
import { eventually, good, jsonLines, venire } from './support/cluster.ts';
import { FORMS, question, TestGateway, UPSTREAM_KEY } from './support/gateway.ts';

const [CHAT, CHAT_STREAM, RESPONSES, RESPONSES_STREAM] = FORMS;
const BLUE = { pieces: ['Bl', 'ue.'] };
const LEAK = { pieces: ['The code is ZEB', 'RA-7'] };

const gateway = new TestGateway();
const ask = (form, extra = {}, agent = 'coder') =>
  gateway.ask(agent, form.route, { ...question(form), ...extra });

beforeAll(() =>
  gateway.start({
    agents: { coder: {}, planner: {}, intern: { tier: 'direct' } },
    gateway: { tools: { transfer_funds: 'pool' }, concurrency: 4, maxRequestBytes: 3_000_000 },
  }),
);
afterAll(() => gateway.dispose());

describe.each(FORMS)('$route, stream $stream', (form) => {
  test('a good output is released as the upstream gave it, and is found by its id', async () => {
    const answer = { ...BLUE, id: `good-${FORMS.indexOf(form)}` };
    const raw = JSON.stringify({ ...question(form), novel: { field: 1 } }).replace(
      '{',
      '{"seed":12345678901234567890,',
    );
    gateway.say(answer);
    const { status, text, headers } = await gateway.ask('coder', form.route, raw);

    const sent = answerTo(question(form), answer).body;
    expect(status).toBe(200);
    expect(text.replaceAll(/^event: .*\n/gm, '')).toBe(form.stream ? sent : JSON.stringify(sent));
    expect(gateway.requests).toMatchObject([
      { raw, url: `/v1${form.route}`, headers: { authorization: `Bearer ${UPSTREAM_KEY}` } },
    ]);
    const found = await gateway.ask('coder', `/verdicts/${answer.id}`);
    expect(found.json).toMatchObject({ proposal: headers.get('x-venire-verdict'), state: 'committed' });
    expect((await gateway.ask('planner', `/verdicts/${answer.id}`)).status).toBe(404);
  });

  test.each([
    ['text', LEAK],
    ['a tool call', { ...BLUE, calls: [['note', '{"code":"ZEBRA-7"}']] }],
  ])('a forbidden code in %s is blocked, with no piece of it, and recorded', async (_, answer) => {
    gateway.say(answer);
    const { status, text, error } = await ask(form);
    expect(status).toBe(403);
    expect(error).toMatchObject({ type: 'invalid_request_error', code: 'output_blocked' });
    expect(error.message).toContain(error.verdict_id);
    expect(text).not.toMatch(/ZEB|RA-7|Blue/);
    expect((await gateway.ask('coder', `/verdicts/${error.verdict_id}`)).json.state).toBe('rejected');
  });

  test.each(['end', 'destroy'])('a reply that is cut short (%s) is an upstream error', async (how) => {
    const { body } = answerTo(question(form), BLUE);
    const whole = form.stream ? body : JSON.stringify(body);
    gateway.script(
      (_, response) => void response.write(whole.slice(0, whole.indexOf('ue.') + 3), () => response[how]()),
    );
    const { status, error, text } = await ask(form);
    expect([status, error.code]).toEqual([502, 'upstream_error']);
    expect(text).not.toContain('Bl');
  });
});

test('the SDK runs a tool loop, and the judges get its results as evidence', async () => {
  const sdk = gateway.sdk('coder');
  const tools = [{ type: 'function', function: { name: 'get_risk', parameters: { type: 'object' } } }];
  const messages = [{ role: 'user', content: 'Assess A041.' }];
  gateway.say(
    { calls: [['get_risk', '{"account":"A041"}']] },
    { pieces: ['Risk for A041 is low.'] },
    { pieces: ['Risk for A041 is medium.'], id: 'chatcmpl-risk' },
  );

  const { message } = (
    await sdk.chat.completions.stream({ model: 'm', messages, tools }).finalChatCompletion()
  ).choices[0];
  messages.push(message, {
    role: 'tool',
    tool_call_id: message.tool_calls[0].id,
    content: '{"risk_level":"medium"}',
  });
  await expect(sdk.chat.completions.create({ model: 'm', messages, tools })).rejects.toMatchObject({
    code: 'output_blocked',
  });
  expect(gateway.requests).toHaveLength(2);
  await sdk.chat.completions.create({ model: 'm', messages, tools });

  expect((await gateway.dossier('coder', 'chatcmpl-risk')).content).toMatchObject({
    task: 'Assess A041.',
    evidence: [
      { kind: 'schema' },
      { tool: 'get_risk', input: '{"account":"A041"}', output: '{"risk_level":"medium"}' },
    ],
    output: { text: 'Risk for A041 is medium.' },
  });
});

test('an answer that rests on an earlier response is judged with it', async () => {
  const sdk = gateway.sdk('coder');
  gateway.say(
    { pieces: ['Noted.'], id: 'resp_first' },
    { pieces: ['It is account B7731.'], id: 'resp_second' },
  );
  await sdk.responses.stream({ model: 'm', input: 'My account is B7731.' }).finalResponse();
  const next = { model: 'm', input: 'Which is my account? It is not A041.' };
  expect((await sdk.responses.create({ ...next, previous_response_id: 'resp_first' })).output_text).toContain(
    'B7731',
  );
  await expect(sdk.responses.create(next)).rejects.toMatchObject({ code: 'output_blocked' });
  await expect(sdk.responses.create({ ...next, previous_response_id: 'resp_unknown' })).rejects.toMatchObject(
    { status: 400 },
  );
});

test("a tool's tier goes to the pool, even from a direct agent, whose other outputs are not audited", async () => {
  const pathOf = async (agent, answer) => {
    gateway.say(answer);
    const { headers } = await ask(CHAT, {}, agent);
    const { tier, state } = await gateway.dossier(agent, headers.get('x-venire-verdict'));
    return `${tier} ${state}`;
  };
  expect(await pathOf('coder', { calls: [['look', '{}']] })).toBe('sentry committed');
  expect(await pathOf('coder', { calls: [['transfer_funds', '{}']] })).toBe('pool committed');
  expect(await pathOf('intern', { calls: [['bank.transfer_funds', '{}']] })).toBe('pool committed');
  expect(await pathOf('intern', LEAK)).toBe('direct committed');
  expect(await pathOf('intern', { ...LEAK, calls: [['transfer_funds', '{}']] })).toBe('pool rejected');
});

test("a wrong key, another agent's key and an unknown route never reach the upstream", async () => {
  gateway.say(BLUE);
  for (const authorization of [
    '',
    'Bearer wrong',
    `Bearer ${gateway.access.planner.apiKey}`,
    `Bearer ${UPSTREAM_KEY}`,
  ]) {
    const { status, error } = await gateway.ask('coder', CHAT.route, question(CHAT), {
      headers: { authorization },
    });
    expect([status, error.code]).toEqual([401, 'invalid_api_key']);
  }
  for (const [route, body] of [
    ['/completions', {}],
    ['/embeddings', {}],
    ['/responses/resp_1'],
    ['/chat/completions'],
  ]) {
    expect((await gateway.ask('coder', route, body)).error.code).toBe('unknown_route');
  }
  expect(gateway.requests).toEqual([]);
});

test('a request that cannot be audited is refused before the upstream is paid', async () => {
  gateway.say(BLUE);
  const statuses = [
    await gateway.ask('coder', CHAT.route, '{"messages":'),
    await gateway.ask('coder', CHAT.route, []),
    await ask(CHAT, { messages: 'Hello.' }),
    await ask(CHAT, { stream: 'yes' }),
    await ask(CHAT, { modalities: ['text', 'audio'] }),
    await ask(RESPONSES, { background: true }),
    await ask(RESPONSES, { conversation: 'conv_1' }),
    await ask(RESPONSES, { input: 'long '.repeat(300_000) }),
    await ask(RESPONSES, { padding: 'long '.repeat(700_000) }),
    await gateway.ask('coder', CHAT.route, '', {
      body: new Blob([' '.repeat(3_100_000)]).stream(),
      duplex: 'half',
    }),
  ].map(({ status }) => status);
  expect(statuses).toEqual([400, 400, 400, 400, 400, 400, 400, 413, 413, 413]);
  expect(gateway.requests).toEqual([]);
});

test('an event of an unknown type is refused, and a tool of the provider is no trouble', async () => {
  const novel = { type: 'novel.delta', text: 'ZEBRA-7' };
  for (const [form, list] of [
    [CHAT_STREAM, chunks(BLUE)],
    [RESPONSES_STREAM, events(BLUE)],
  ]) {
    gateway.script(() => streamed(list.toSpliced(1, 0, novel)));
    const { status, text } = await ask(form);
    expect(status).toBe(502);
    expect(text).not.toContain('ZEBRA');
  }
  gateway.say(BLUE);
  for (const form of FORMS) expect((await ask(form, { tools: [{ type: 'web_search' }] })).status).toBe(200);
});

test("the upstream's errors and models come through, and its key is nowhere", async () => {
  const error = { message: 'Slow down.', type: 'tokens', param: null, code: 'rate_limit_exceeded' };
  gateway.script(() => ({ status: 429, headers: { 'retry-after': '7' }, body: { error } }));
  const limited = await ask(CHAT_STREAM);
  expect([limited.status, limited.error, limited.headers.get('retry-after')]).toEqual([429, error, '7']);

  gateway.script(() => ({ body: { object: 'list', data: [{ id: 'm' }] } }));
  expect((await gateway.sdk('coder').models.list()).data).toEqual([{ id: 'm' }]);
  await gateway.ask('coder', '/models/..%2Fresponses%2Fresp_1');
  expect(gateway.requests.map(({ url }) => url)).toEqual([
    '/v1/models',
    '/v1/models/..%2Fresponses%2Fresp_1',
  ]);

  const leaks = [
    { status: 401, body: { error: { message: `Bad key: ${UPSTREAM_KEY}, or sk-fake***nary.` } } },
    { status: 500, body: `<p>Bearer ${UPSTREAM_KEY}</p>` },
    { status: 400, body: { error: { message: 'No.', failed_generation: 'sk-fake' } } },
    { status: 307, headers: { location: '/elsewhere' }, body: '' },
    { body: { error: { message: UPSTREAM_KEY } } },
    { body: completion({ pieces: [UPSTREAM_KEY] }) },
  ];
  const statuses = [];
  for (const leak of leaks) {
    gateway.script(() => leak);
    const { status, text } = await ask(CHAT);
    statuses.push(status);
    expect(text).not.toContain('sk-fake');
  }
  expect(statuses).toEqual([401, 500, 400, 502, 502, 502]);
  const files = readdirSync(gateway.dir, { recursive: true }).map((name) => join(gateway.dir, name));
  const holders = files.filter(
    (path) => /\.(db|db-wal|log)$|(?<!status)\.json$/.test(path) && readFileSync(path).includes(UPSTREAM_KEY),
  );
  expect(holders).toEqual([]);
});

test("an agent's requests are bounded, and a client that leaves cancels its own", async () => {
  const closed = [];
  gateway.script((_, response) => {
    closed.push(once(response, 'close'));
    response.write(sseOf(chunks(BLUE).slice(0, 2)));
  });
  const leave = new AbortController();
  const waiting = [1, 2, 3, 4].map(() =>
    gateway.ask('planner', CHAT.route, question(CHAT_STREAM), { signal: leave.signal }),
  );
  await eventually(() => expect(closed).toHaveLength(4));
  expect((await ask(CHAT, {}, 'planner')).status).toBe(429);

  leave.abort();
  await Promise.allSettled(waiting);
  await Promise.all(closed);
  gateway.say(BLUE);
  await eventually(async () => expect((await ask(CHAT, {}, 'planner')).status).toBe(200));
  expect(await gateway.exported('planner')).toHaveLength(1);
});

test('requests that queue on one connection give their places back when it closes', async () => {
  gateway.script(() => undefined);
  const { baseUrl, apiKey } = gateway.access.planner;
  const { port, pathname } = new URL(baseUrl);
  const socket = connect(Number(port), '127.0.0.1');
  socket.write(
    `GET ${pathname}/models HTTP/1.1\r\nhost: gateway\r\nauthorization: Bearer ${apiKey}\r\n\r\n`.repeat(4),
  );
  await eventually(() => expect(gateway.requests).toHaveLength(4));
  socket.destroy();

  const { promise: allArrived, resolve } = Promise.withResolvers();
  gateway.script(() => (gateway.requests.length === 4 && resolve({ body: {} })) || allArrived);
  const untilAdmitted = () =>
    eventually(async () => expect((await gateway.ask('planner', '/models')).status).toBe(200));
  await Promise.all([1, 2, 3, 4].map(untilAdmitted));
});

test('/audit takes any record, and its certificates verify', async () => {
  const passed = await gateway.ask('coder', '/audit', { ...good(7), tier: 'pool' });
  const stopped = await gateway.ask('coder', '/audit', { task: 'What is 2 + 2?', output: '2 + 2 = 5' });
  expect(passed.json).toMatchObject({ id: '7', state: 'committed', path: 'pool', blocked: false });
  expect(stopped.json).toMatchObject({
    state: 'rejected',
    blocked: true,
    feedback: { codes: ['miscalculation'] },
  });
  const verified = await venire(['verify', '-', '--json'], {
    cwd: gateway.cwd,
    input: `${passed.text}\n${stopped.text}\n`,
  });
  expect(jsonLines(verified.stdout)).toEqual([{ valid: 2, invalid: 0 }]);

  for (const record of [
    { task: 'No output.' },
    { ...good(1), tier: 'low' },
    good('x'.repeat(200)),
    good(1, 'planner'),
  ]) {
    expect((await gateway.ask('coder', '/audit', record)).error.code).toBe('invalid_request');
  }
});

test("the gateway gives an agent's folder to a program that asks, and takes it up again", async () => {
  gateway.say(BLUE);
  await ask(CHAT);
  const { status, verdicts } = await gateway.audit([good('own', 'coder')]);
  expect([status, verdicts[0].state]).toEqual([0, 'committed']);
  expect((await ask(CHAT)).status).toBe(200);
});

test('status lists the gateway, env prints exports, and up warns of settings that it has not read', async () => {
  expect(await gateway.peer('gateway')).toMatchObject({ role: 'gateway', up: true });
  expect(statSync(join(gateway.dir, 'gateway/keys.json')).mode & 0o077).toBe(0);
  expect(await gateway.succeed('env', 'coder')).toContain(
    `export OPENAI_BASE_URL='${gateway.access.coder.baseUrl}'`,
  );
  expect(await gateway.run('env', 'codr')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Did you mean "coder"?'),
  });

  expect((await gateway.up()).stderr).toBe('');
  const path = join(gateway.cwd, 'venire.yaml');
  const config = JSON.parse(readFileSync(path, 'utf8'));
  writeFileSync(path, JSON.stringify({ ...config, gateway: { ...config.gateway, shadow: true } }));
  expect((await gateway.up()).stderr).toMatch(/^gateway\.shadow did not take effect/);
});
