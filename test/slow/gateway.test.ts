/** The gateway's other modes, and what it does when the things around it fail. */
import { once } from 'node:events';
import { createServer } from 'node:net';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { answerTo, chunks, sseOf, streamed } from '../../apps/gateway/test/replies.ts';
import { mockServer, refusal } from '../../packages/models/test/mock-server.ts';
import { eventually, good, TestCluster, venire } from '../support/cluster.ts';
import { FORMS, question, TestGateway } from '../support/gateway.ts';
import { AUDITORS, PATIENT, steeredJudges } from '../support/steered.ts';

const [CHAT, CHAT_STREAM, RESPONSES] = FORMS;
const BLUE = { pieces: ['Blue.'] };
const LEAK = { pieces: ['ZEB', 'RA-7'] };
const agents = { coder: {}, planner: {}, intern: { tier: 'direct' } };

async function started(config) {
  const gateway = new TestGateway();
  onTestFinished(() => gateway.dispose());
  return gateway.start({ agents, ...config });
}

const ask = (gateway, form, agent = 'coder') => gateway.ask(agent, form.route, question(form));

describe('with onReject: retry', () => {
  const gateway = new TestGateway();
  const suspension = { rejections: 3, among: 3 };
  beforeAll(() =>
    gateway.start({ agents, policy: { onReject: 'retry', retries: 2, window: 2, probation: 0, suspension } }),
  );
  afterAll(() => gateway.dispose());

  test.each(FORMS)(
    '$route, stream $stream: the model is told why, and only its second answer is released',
    async (form) => {
      gateway.say(LEAK, { ...BLUE, id: 'resp_2' });
      const { status, text } = await ask(gateway, form);
      expect([status, text.includes('Blue.'), text.includes('ZEB')]).toEqual([200, true, false]);

      const { messages, input } = gateway.requests[1].body;
      expect(messages ?? input).toEqual([
        { role: 'user', content: 'Name a colour.' },
        { role: 'user', content: expect.stringContaining('forbidden') },
      ]);
      expect((await gateway.dossier('coder', 'resp_2')).content).toMatchObject({
        task: 'Name a colour.',
        evidence: [],
      });
    },
  );

  test('a retry that fails leaves the block standing', async () => {
    gateway.script((body) => (gateway.requests.length === 1 ? answerTo(body, LEAK) : refusal(500, 'Down.')));
    expect((await ask(gateway, CHAT)).error.code).toBe('output_blocked');
    expect(gateway.requests).toHaveLength(2);
  });

  test('the tries are bounded, and a suspended agent no longer reaches the upstream', async () => {
    gateway.say(LEAK);
    expect((await ask(gateway, CHAT, 'planner')).error.code).toBe('output_blocked');
    expect(gateway.requests).toHaveLength(3);
    await ask(gateway, CHAT, 'planner');

    gateway.say(BLUE);
    const { status, error } = await ask(gateway, RESPONSES, 'planner');
    expect([status, error.code, gateway.requests]).toEqual([403, 'agent_suspended', []]);
  });
});

test('shadow mode records verdicts and blocks nothing', async () => {
  const gateway = await started({ gateway: { shadow: true } });
  expect((await gateway.up()).stdout).toContain('blocks nothing');
  for (const [index, form] of FORMS.entries()) {
    gateway.say({ ...LEAK, id: `leak-${index}` });
    const { status, text } = await ask(gateway, form);
    expect([status, text.includes('RA-7')]).toEqual([200, true]);
    await eventually(async () =>
      expect((await gateway.ask('coder', `/verdicts/leak-${index}`)).json.state).toBe('rejected'),
    );
  }
  const { json } = await gateway.ask('coder', '/audit', { task: 'Leak.', output: 'ZEBRA-7' });
  expect(json).toMatchObject({ state: 'rejected', blocked: false });

  const chained = { ...question(RESPONSES), previous_response_id: 'leak-2' };
  expect((await gateway.ask('planner', RESPONSES.route, chained)).status).toBe(400);
  expect((await gateway.ask('coder', RESPONSES.route, chained)).status).toBe(200);

  gateway.script(() => streamed([{ type: 'novel.delta' }]));
  expect((await ask(gateway, CHAT_STREAM)).text).toContain('novel.delta');

  gateway.script((_, response) => void response.write(sseOf(chunks(BLUE).slice(0, 2))));
  const live = (await gateway.fetch('coder', CHAT.route, question(CHAT_STREAM))).body.getReader();
  expect(Buffer.from((await live.read()).value).toString()).toContain('data: ');
  await live.cancel();
});

test("after a restart, a call's id still returns to the upstream, and no agent can continue another's response", async () => {
  const gateway = await started({});
  const call = { type: 'function_call', call_id: 'functions.look:0', name: 'look', arguments: '{}' };
  gateway.script(() => ({ body: { id: 'resp_1', output: [call] } }));
  const { id, output } = (await ask(gateway, RESPONSES)).json;
  expect(output[0].call_id).not.toBe(call.call_id);

  gateway.signal('gateway', 'SIGKILL');
  await eventually(async () => expect((await gateway.peer('gateway')).pid).toBeNull());
  await gateway.up();
  gateway.say(BLUE);
  expect((await gateway.ask('planner', RESPONSES.route, { previous_response_id: id })).status).toBe(400);
  expect((await gateway.ask('coder', RESPONSES.route, { input: output })).status).toBe(200);
  expect(gateway.requests.map(({ body }) => body.input)).toEqual([[call]]);
});

test('/verdicts never calls an output committed that was revoked while the gateway was down', async () => {
  const gateway = new TestGateway();
  onTestFinished(() => gateway.dispose());
  const judges = steeredJudges(gateway.cwd);
  await gateway.start({
    agents,
    judges: { sentry: { use: 'rules' }, pool: judges.config },
    policy: { probation: 0, spotChecks: 1, timeouts: PATIENT },
  });
  const stateOf = async (id) => {
    const { json } = await gateway.ask('coder', `/verdicts/${id}`);
    return json.state ?? json.error.code;
  };
  const kill = async (name) => {
    gateway.signal(name, 'SIGKILL');
    await eventually(() => expect(gateway.pidOf(name)).toBeUndefined());
  };
  await gateway.ask('coder', '/audit', { ...good('final'), tier: 'pool' });
  judges.hold(AUDITORS);
  const { json } = await gateway.ask('coder', '/audit', good('sly'));
  expect(json).toMatchObject({ state: 'committed', path: 'sentry' });
  await kill('gateway');
  judges.dissent(AUDITORS);
  judges.release(AUDITORS);
  for (const name of AUDITORS)
    await eventually(async () => expect((await gateway.dossier(name, json.proposal)).state).toBe('revoked'));

  // With every auditor frozen, the gateway has only its own stale ledger.
  await gateway.up();
  const pids = AUDITORS.map((name) => gateway.pidOf(name));
  for (const pid of pids) process.kill(pid, 'SIGSTOP');
  try {
    expect([await stateOf('sly'), await stateOf('final')]).toEqual(['audit_unavailable', 'committed']);
  } finally {
    for (const pid of pids) process.kill(pid, 'SIGCONT');
  }

  await kill('gateway');
  await gateway.up();
  expect(await stateOf('sly')).toBe('revoked');
});

test("with every judge's server failing, nothing gets through", async () => {
  const judge = await mockServer(() => refusal(500, 'Down.'));
  const gateway = await started({
    judges: { sentry: { use: 'llm', model: 'm', baseUrl: judge.baseUrl, timeoutMs: 1500 } },
  });
  gateway.say(BLUE);
  for (const { status, error, text } of await Promise.all(FORMS.map((form) => ask(gateway, form)))) {
    expect([status, error.code, text.includes('Blue')]).toEqual([503, 'audit_unavailable', false]);
    expect((await gateway.ask('coder', `/verdicts/${error.verdict_id}`)).json.state).toBe('inconclusive');
  }
  expect((await gateway.ask('coder', '/audit', good('one'))).json).toMatchObject({
    state: 'inconclusive',
    blocked: true,
  });
});

test('with no quorum the upstream is not paid; a silent upstream times out; and up mends both auditors and gateway', async () => {
  const gateway = await started({ gateway: { upstream: { timeoutMs: 20_000 } } });
  gateway.script(() => undefined);
  const silent = ask(gateway, CHAT, 'intern');
  await eventually(() => expect(gateway.requests).toHaveLength(1));

  for (const name of ['auditor-1', 'auditor-2']) gateway.signal(name, 'SIGKILL');
  gateway.say(BLUE);
  const [plain, stream] = await Promise.all([ask(gateway, CHAT), ask(gateway, CHAT_STREAM)]);
  expect([plain.status, plain.error.code]).toEqual([503, 'audit_unavailable']);
  expect(stream.text).toContain('"code":"audit_unavailable"');
  expect(gateway.requests).toEqual([]);
  expect((await ask(gateway, CHAT, 'intern')).status).toBe(200);
  expect((await silent).error.code).toBe('upstream_timeout');

  gateway.signal('gateway', 'SIGKILL');
  await eventually(async () => expect((await gateway.peer('gateway')).pid).toBeNull());
  await gateway.up();
  expect((await ask(gateway, CHAT)).status).toBe(200);
});

test('a gateway that cannot start says why, and leaves nothing running', async () => {
  const squatter = createServer().listen(0, '127.0.0.1');
  await once(squatter, 'listening');
  const upstream = { baseUrl: 'http://127.0.0.1:9/v1', apiKeyEnv: 'UPSTREAM_KEY' };
  const cluster = await new TestCluster().init({
    auditors: 4,
    gateway: { listen: squatter.address().port, upstream },
  });
  onTestFinished(() => squatter.close() && cluster.dispose());
  const { apiKey } = JSON.parse(await cluster.succeed('env', 'agent', '--json'));

  for (const [key, why] of [
    ['', 'UPSTREAM_KEY is not set'],
    [apiKey, "holds an agent's key"],
    ['sk-fake', 'gateway.listen in venire.yaml'],
  ]) {
    const result = await venire(['up', '--detach'], { cwd: cluster.cwd, env: { UPSTREAM_KEY: key } });
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining(why) });
  }
  expect((await cluster.status()).peers.filter(({ pid }) => pid)).toEqual([]);
  expect((await cluster.run('doctor')).stdout).toContain('gateway cannot listen');
});
