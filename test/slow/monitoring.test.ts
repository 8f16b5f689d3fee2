/** What a cluster shows of itself, and how it stops and restarts. The tests share one cluster, and run in order. */
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { readHeartbeat } from '@venire/node';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { choosePorts } from '../../packages/admin/src/ports.ts';
import { eventually, good, jsonLines, launch, venire } from '../support/cluster.ts';
import { FORMS, question, TestGateway, UPSTREAM_KEY } from '../support/gateway.ts';
import { KEEP_CONNECTIONS } from '../support/keep-connections.ts';
import { AUDITORS, PATIENT, steeredJudges } from '../support/steered.ts';

const SERVICES = [...AUDITORS, 'gateway'];
const CALLER = { traceId: '0af7651916cd43dd8448eb211c80319c', spanId: 'b7ad6b7169203331' };

const cluster = new TestGateway();
const judges = steeredJudges(cluster.cwd);
const exports = [];
const collector = createServer(KEEP_CONNECTIONS, async (request, response) => {
  exports.push(await text(request));
  response.end('{}');
});
const firstPort = await choosePorts(SERVICES.length);

const homeOf = (name) => (name === 'gateway' ? join(cluster.dir, name) : cluster.homeOf(name));
const logOf = (name) => readFileSync(join(homeOf(name), 'peer.log'), 'utf8');
const pids = () => SERVICES.map((name) => readHeartbeat(homeOf(name))?.pid);
const audit = async (record) => (await cluster.ask('coder', '/audit', record)).json;

async function probe(name, path, port = firstPort + SERVICES.indexOf(name)) {
  const response = await fetch(`http://127.0.0.1:${port}${path}`);
  return { status: response.status, text: (await response.text()).trim() };
}

const spans = () =>
  exports.flatMap((body) =>
    JSON.parse(body).resourceSpans.flatMap(({ resource, scopeSpans }) => {
      const service = resource.attributes.find(({ key }) => key === 'service.instance.id').value.stringValue;
      return scopeSpans.flatMap((scope) => scope.spans.map((span) => ({ service, ...span })));
    }),
  );

beforeAll(async () => {
  await once(collector.listen(0, '127.0.0.1'), 'listening');
  vi.stubEnv('OTEL_EXPORTER_OTLP_ENDPOINT', `http://127.0.0.1:${collector.address().port}`);
  vi.stubEnv('OTEL_BSP_SCHEDULE_DELAY', '100');
  vi.stubEnv('VENIRE_LOG_LEVEL', 'debug');
  // So that a slow machine cannot make a stop miss the bound.
  vi.stubEnv('VENIRE_DRAIN', '2m');
  cluster.up = () =>
    venire(['up', '--detach', '--monitor', `${firstPort}`], { cwd: cluster.cwd, env: { UPSTREAM_KEY } });
  await cluster.start({
    agents: { coder: { tier: 'pool' }, idle: {} },
    judges: { sentry: judges.config },
    policy: { probation: 0, spotChecks: 0, timeouts: PATIENT },
  });
});
afterAll(async () => {
  await cluster.dispose();
  collector.close().closeAllConnections();
});

test('every service is live and ready, on a port of its own', async () => {
  for (const name of SERVICES) {
    await eventually(async () =>
      expect(await probe(name, '/readyz')).toEqual({ status: 200, text: 'ready' }),
    );
    expect([(await probe(name, '/livez')).status, (await probe(name, '/')).status]).toEqual([200, 404]);
  }
});

test("one audit is one trace across the peers, and the gateway's span joins the caller's and links to it", async () => {
  const headers = { traceparent: `00-${CALLER.traceId}-${CALLER.spanId}-01` };
  const { proposal } = (await cluster.ask('coder', '/audit', good('traced'), { headers })).json;
  const traceId = proposal.slice(0, 32);
  await eventually(() => {
    const trace = spans().filter((span) => span.traceId === traceId);
    const [root, ...others] = trace.filter(({ parentSpanId }) => !parentSpanId);
    expect([root, others]).toMatchObject([{ name: 'audit', service: 'gateway' }, []]);
    const under = (name) => trace.filter((span) => span.name === name && span.parentSpanId === root.spanId);
    expect(
      under('pool certificate')
        .map(({ service }) => service)
        .sort(),
    ).toEqual(AUDITORS);
    expect(under('pool judge').length).toBeGreaterThanOrEqual(3);
    expect(under('pool certificate').flatMap(({ events }) => events.map(({ name }) => name))).toContain(
      'joined',
    );
    expect(spans().filter((span) => span.traceId === CALLER.traceId)).toMatchObject([
      {
        name: 'POST /agents/:agent/v1/audit',
        parentSpanId: CALLER.spanId,
        links: [{ traceId, spanId: root.spanId }],
      },
    ]);
  });
});

test('logs, metrics and spans tell of a rejection, with no key, body, label or reason', async () => {
  judges.dissent(AUDITORS);
  const record = { id: 'CANARY-id', run: 'CANARY-run', task: 'CANARY-task', output: 'CANARY-output' };
  const { proposal, state, ballots } = await audit(record);
  expect([state, ballots[0].reason]).toEqual(['rejected', 'It says CANARY-output']);
  judges.dissent(AUDITORS, false);
  cluster.script(() => ({ status: 500, body: { error: { message: 'CANARY-upstream' } } }));
  expect(
    (await cluster.ask('coder', FORMS[0].route, question(FORMS[0], 'CANARY-question'))).status,
  ).toBeGreaterThanOrEqual(500);
  await cluster.ask('coder', '/verdicts/CANARY-path');
  await cluster.ask('coder', '/CANARY-route', 'CANARY-body');
  await fetch(cluster.access.coder.baseUrl.replace('coder', 'CANARY-agent'));

  for (const name of SERVICES) {
    await eventually(() => {
      const line = { level: 'warn', service: name, event: 'verdict', proposal, producer: 'coder', state };
      expect(jsonLines(logOf(name))).toContainEqual(expect.objectContaining(line));
      expect(spans().some((span) => span.service === name && span.traceId === proposal.slice(0, 32))).toBe(
        true,
      );
    });
  }
  const metrics = await Promise.all(SERVICES.map(async (name) => (await probe(name, '/metrics')).text));
  expect(metrics[0]).toContain('venire_certificates_total{peer="auditor-1",path="pool",state="rejected"} 1');
  expect(metrics[0]).toContain('venire_auditors_reachable{peer="auditor-1"} 4');
  expect(metrics[4]).toContain('venire_audit_seconds_count{peer="coder",path="pool"} 2');
  expect(metrics[4]).toContain(
    'venire_gateway_request_seconds_count{agent="",route="/agents/:agent/v1/*",status="401"} 1',
  );

  const keys = readdirSync(join(cluster.dir, 'peers')).flatMap((name) => {
    const { identity, share } = JSON.parse(readFileSync(join(cluster.homeOf(name), 'key.json'), 'utf8'));
    return share ? [identity, share] : [identity];
  });
  const shown = [...SERVICES.map(logOf), ...metrics, ...exports].join('\n');
  for (const secret of ['CANARY', UPSTREAM_KEY, cluster.access.coder.apiKey, ...keys])
    expect(shown).not.toContain(secret);
});

test('a restart that could not bring a service back stops nothing', async () => {
  const before = pids();
  const { status, stderr } = await cluster.run('restart');
  expect([status, stderr, pids()]).toEqual([2, expect.stringContaining('UPSTREAM_KEY'), before]);
});

test('a rolling restart replaces every process, and audits go on through it', async () => {
  const before = pids();
  const states = [];
  let restarting = true;
  const restart = venire(['restart', '--json', ...AUDITORS], { cwd: cluster.cwd }).finally(() => {
    restarting = false;
  });
  while (restarting) states.push((await audit(good(`during-${states.length}`))).state);
  expect(JSON.parse((await restart).stdout)).toEqual({ restarted: AUDITORS, down: [] });
  expect(new Set(states)).toEqual(new Set(['committed']));

  expect((await venire(['restart', 'gateway'], { cwd: cluster.cwd, env: { UPSTREAM_KEY } })).status).toBe(0);
  expect(pids().filter((pid) => !pid || before.includes(pid))).toEqual([]);
  expect((await probe('gateway', '/livez')).status).toBe(200);
});

test('under an `up` that is watching, a restart leaves the starting to it', async () => {
  const { child, output, ended } = launch(['up'], { cwd: cluster.cwd, env: { UPSTREAM_KEY } });
  onTestFinished(() => void child.kill('SIGKILL'));
  await eventually(() => expect(output.stdout).toContain('Ctrl-C'));
  expect(await cluster.succeed('restart', 'auditor-4')).toBe('Restarted auditor-4.\n');
  expect(output.stderr).toContain('auditor-4 is down. Starting it again.');
  // It takes auditor-4 with it, which the next tests rely on.
  child.kill('SIGTERM');
  await ended;
});

test('a restart will not take down an auditor that the quorum needs', async () => {
  await eventually(() => expect(readHeartbeat(homeOf('auditor-1')).links).not.toContain('auditor-4'));
  const before = pids();
  const { status, stderr } = await cluster.run('restart', 'auditor-1');
  expect([status, stderr, pids()]).toEqual([3, expect.stringContaining('3 are needed'), before]);
});

test('an auditor that is told to stop finishes the vote in hand, and then nobody is ready', async () => {
  judges.hold(['auditor-3']);
  const verdict = audit(good('in hand'));
  await eventually(() => expect(judges.wasAsked('auditor-3')).toBe(true));
  process.kill(readHeartbeat(homeOf('auditor-3')).pid, 'SIGTERM');
  await eventually(async () =>
    expect(await probe('auditor-3', '/readyz')).toEqual({ status: 503, text: 'stopping' }),
  );
  judges.release(['auditor-3']);
  // With auditor-4 down, there is no verdict without auditor-3.
  expect((await verdict).state).toBe('committed');

  const unready = { status: 503, text: 'no quorum: 2 of 4 auditors answer, and 3 are needed' };
  for (const name of ['auditor-1', 'gateway']) {
    await eventually(async () => expect(await probe(name, '/readyz')).toEqual(unready));
    expect((await probe(name, '/livez')).status).toBe(200);
  }
});

test('an agent has a monitor too, and stops with status 0 while its collector is down', async () => {
  collector.close().closeAllConnections();
  const { child, output, ended } = launch(['node', '--home', cluster.homeOf('idle')], {
    env: { VENIRE_MONITOR: '0' },
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  await eventually(() => expect(output.stderr).toContain('"started"'));
  const { port } = new URL(jsonLines(output.stderr)[0].url);
  expect(await probe('idle', '/readyz', port)).toMatchObject({
    status: 503,
    text: expect.stringContaining('no quorum'),
  });
  child.kill('SIGTERM');
  const { status, stderr } = await ended;
  expect([status, jsonLines(stderr).map(({ event }) => event)]).toEqual([
    0,
    ['monitoring', 'started', 'stopping', 'stopped'],
  ]);
});

test('a port that is taken, or a bad setting, stops a peer with a JSON line and then a plain one', async () => {
  const node = (args, env) => venire(['node', '--home', cluster.homeOf('auditor-4'), ...args], { env });
  for (const [args, env, message] of [
    [['--monitor', `${firstPort}`], {}, 'The monitor cannot listen'],
    [[], { VENIRE_KEEP_BODIES: '30' }, 'VENIRE_KEEP_BODIES is "30"'],
  ]) {
    const { status, stderr } = await node(args, env);
    const [json, plain] = stderr.trimEnd().split('\n');
    expect([status, JSON.parse(json).level, plain]).toEqual([
      2,
      'fatal',
      expect.stringContaining(`venire: ${message}`),
    ]);
  }
});
