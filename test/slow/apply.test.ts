/** venire.yaml as the one source of settings, on real processes. */
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import {
  asJsonLines,
  eventually,
  freeBlock,
  jsonLines,
  launch,
  TestCluster,
  venire,
} from '../support/cluster.ts';
import { objectingTo } from '../support/objecting.ts';

/** It passes whatever the rules pass, and knows nothing of what is forbidden. */
const LENIENT = objectingTo()[0];
const rules = (...forbid) => ({ use: 'rules', forbid });
const saying = (output, agent = 'coder') => ({ agent, task: 'Name an animal.', output });
const calling = (tool, agent) => saying({ text: '', calls: [{ tool, input: '{}' }] }, agent);
const pathOf = (cluster) => join(cluster.cwd, 'venire.yaml');
const edit = (cluster, changes) =>
  writeFileSync(
    pathOf(cluster),
    JSON.stringify({ ...JSON.parse(readFileSync(pathOf(cluster), 'utf8')), ...changes }),
  );
const json = async (cluster, ...args) => JSON.parse(await cluster.succeed(...args, '--json'));

async function states(cluster, ...records) {
  const { verdicts, stderr } = await cluster.audit(records);
  expect(verdicts, stderr).toHaveLength(records.length);
  return verdicts.map(({ state }) => state);
}

async function viaGateway(cluster, output, agent = 'coder', access?) {
  const { baseUrl, apiKey } = access ?? (await json(cluster, 'env', agent));
  const headers = {
    authorization: `Bearer ${apiKey}`,
    'content-type': 'application/json',
    connection: 'close',
  };
  const response = await fetch(`${baseUrl}/audit`, {
    method: 'POST',
    headers,
    body: JSON.stringify({ task: 'Name an animal.', output }),
  });
  return (await response.json()).state ?? response.status;
}

function fresh() {
  const cluster = new TestCluster();
  onTestFinished(() => cluster.dispose());
  return cluster;
}

describe('on one machine', () => {
  const cluster = new TestCluster();
  beforeAll(async () => {
    await cluster.init({
      auditors: 4,
      judges: { sentry: rules('zebra') },
      agents: { coder: {} },
      gateway: { listen: 0, shadow: true },
    });
    await cluster.up();
  });
  afterAll(() => cluster.dispose());

  test('an edit is in effect after a restart', async () => {
    edit(cluster, { judges: { sentry: rules('okapi') } });
    expect((await json(cluster, 'restart')).restarted).toHaveLength(5);
    expect(await states(cluster, saying('Okapi.'), saying('Zebra.'))).toEqual(['rejected', 'committed']);
  });

  test('status and doctor ask for apply, which changes a running cluster', async () => {
    const monitor = await freeBlock();
    edit(cluster, {
      judges: { sentry: rules('tapir') },
      gateway: { listen: 0 },
      monitor,
      policy: { probation: 0 },
    });
    expect(await cluster.succeed('status')).toContain('Run "venire apply"');
    expect((await cluster.run('doctor')).status).toBe(1);
    expect(await cluster.run('restart')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('venire apply'),
    });

    const printed = await cluster.succeed('apply');
    expect(printed).toContain('~ gateway shadow: true -> false  (by a rolling restart)');
    expect(printed).toContain('~ policy probation: 5 -> 0  (in a new epoch)');
    expect(await viaGateway(cluster, 'Tapir.')).toBe('rejected');
    expect((await fetch(`http://127.0.0.1:${monitor + 4}/livez`)).status).toBe(200);
    expect(await cluster.succeed('status')).not.toContain('venire apply');
    expect(await cluster.succeed('doctor')).not.toContain('shadow');
  });

  test('a judge whose key is missing restarts nothing', async () => {
    const [before, text] = [await cluster.peer('auditor-1'), readFileSync(pathOf(cluster))];
    edit(cluster, {
      judges: {
        sentry: { use: 'llm', model: 'm', baseUrl: 'http://127.0.0.1:1/v1', apiKeyEnv: 'NO_SUCH_KEY' },
      },
    });
    expect(await cluster.run('apply')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('NO_SUCH_KEY'),
    });
    expect((await cluster.peer('auditor-1')).pid).toBe(before.pid);
    writeFileSync(pathOf(cluster), text);
  });

  test('peers join and leave with the file, and apply undoes no roster command', async () => {
    edit(cluster, { auditors: 5, agents: { coder: {}, clerk: {}, intern: {} } });
    expect((await json(cluster, 'apply')).changes).toEqual(
      expect.arrayContaining(['+ auditor auditor-5', '+ agent clerk']),
    );
    expect(await viaGateway(cluster, 'Tapir.', 'clerk')).toBe('rejected');
    await cluster.succeed('roster', 'remove', 'intern', 'auditor-5');
    await cluster.succeed('roster', 'add', 'guest', '--role', 'agent');
    edit(cluster, { agents: { coder: {}, intern: {} } });
    await cluster.succeed('apply');
    const { auditors, agents } = await json(cluster, 'roster', 'show');
    expect([auditors.length, agents.map(({ name }) => name)]).toEqual([4, ['coder', 'guest']]);
    expect(await cluster.succeed('doctor')).toContain('intern was removed by "venire roster"');
  });

  test('under a supervisor, the ports move and the gateway goes and comes', async () => {
    await cluster.succeed('down');
    const supervisor = launch(['up'], { cwd: cluster.cwd });
    onTestFinished(() => void supervisor.child.kill());
    await eventually(() => expect(supervisor.output.stdout).toContain('auditors are ready'));
    edit(cluster, { firstPort: await freeBlock(), monitor: undefined, gateway: undefined });
    await cluster.succeed('apply');
    expect(await cluster.peer('gateway')).toBeUndefined();
    edit(cluster, { gateway: { listen: 0 } });
    await cluster.succeed('apply');
    const old = await json(cluster, 'env', 'coder');
    expect(await viaGateway(cluster, 'Cat.')).toBe('committed');
    await cluster.succeed('env', 'coder', '--new-key');
    expect([await viaGateway(cluster, 'Cat.', 'coder', old), await viaGateway(cluster, 'Cat.')]).toEqual([
      401,
      'committed',
    ]);
  });
});

test.each([
  ['what is forbidden binds a lenient pool and every auditor', ['--config', 'venire.yaml']],
  ['audit uses the file beside it', []],
])('%s', async (_, flags) => {
  const cluster = fresh();
  const own = { judges: { sentry: LENIENT } };
  const config = {
    auditors: [{}, own, own, own],
    judges: { sentry: { ...rules('zebra'), tools: false }, pool: LENIENT },
    agents: { coder: { allowedTools: ['search'] } },
    policy: { probation: 0 },
  };
  writeFileSync(pathOf(cluster), JSON.stringify(config));
  const input = asJsonLines([saying('Zebra.'), calling('shred'), calling('search')]);
  const { stdout, stderr } = await venire(['audit', '-', '--json', ...flags], { cwd: cluster.cwd, input });
  expect(
    jsonLines(stdout).map(({ state }) => state),
    stderr,
  ).toEqual(['rejected', 'rejected', 'committed']);
});

test("a ceremony's hosts follow their own files, and are bound by what the operator forbids", async () => {
  const cluster = fresh();
  const firstPort = await freeBlock();
  const hosts = ['a1', 'a2'];
  const write = (host, config) =>
    writeFileSync(join(cluster.cwd, host, 'venire.yaml'), JSON.stringify(config));
  const on = async (host, ...args) => {
    const { status, stdout, stderr } = await venire(args, { cwd: join(cluster.cwd, host) });
    expect(status, stdout + stderr).toBe(0);
    return stdout;
  };
  const operator = {
    faults: 0,
    judges: { sentry: rules('zebra') },
    agents: { coder: { allowedTools: ['search'] } },
  };
  writeFileSync(pathOf(cluster), JSON.stringify(operator));
  const key = (await cluster.succeed('ceremony', 'operator')).trim();
  writeFileSync(
    join(cluster.cwd, 'coder.json'),
    await cluster.succeed('ceremony', 'card', 'coder', '--role', 'agent'),
  );
  for (const [offset, host] of hosts.entries()) {
    mkdirSync(join(cluster.cwd, host));
    write(host, { judges: { sentry: LENIENT } });
    const card = await on(
      host,
      'ceremony',
      'card',
      host,
      '--operator',
      key,
      '--address',
      `/ip4/127.0.0.1/tcp/${firstPort + offset}`,
    );
    writeFileSync(join(cluster.cwd, `${host}.json`), card);
    const { child, ended } = launch(['node', '--home', `.venire/peers/${host}`], {
      cwd: join(cluster.cwd, host),
    });
    onTestFinished(async () => void (child.kill() && (await ended)));
  }
  await cluster.succeed('ceremony', 'run', 'a1.json', 'a2.json', 'coder.json');
  expect(await states(cluster, saying('Zebra.'), calling('shred'), saying('Okapi.'))).toEqual([
    'rejected',
    'rejected',
    'committed',
  ]);

  for (const host of hosts) {
    write(host, { judges: { sentry: objectingTo('Okapi') }, keepBodies: '7d' });
    expect(await on(host, 'status')).toContain('venire apply');
    await on(host, 'apply');
  }
  edit(cluster, { judges: { sentry: rules('tapir') } });
  expect(await json(cluster, 'apply')).toMatchObject({
    newEpoch: true,
    changes: ['+ forbid "tapir"', '- forbid "zebra"'],
  });
  expect(await states(cluster, saying('Okapi.'), saying('Tapir.'), saying('Zebra.'))).toEqual([
    'rejected',
    'rejected',
    'committed',
  ]);

  write('a1', { drain: '9s', agents: { codr: {} }, policy: { probation: 1 } });
  const { status, stdout } = await venire(['apply'], { cwd: join(cluster.cwd, 'a1') });
  expect([status, stdout]).toEqual([
    1,
    expect.stringMatching(/codr.*probation: 5 -> 1.*operator's folder.*Restart it/s),
  ]);
});

test('a cluster of the last release audits unchanged, and keeps what was changed in its folder through apply', async () => {
  const cluster = fresh();
  const old = fileURLToPath(new URL('../fixtures/edited-v1', import.meta.url));
  cpSync(join(old, 'cluster'), cluster.dir, { recursive: true });
  cpSync(join(old, 'venire.yaml'), pathOf(cluster));
  const records = [saying('Okapi.'), calling('shred', 'planner'), saying('Cat.')];
  await cluster.up();
  expect(await states(cluster, ...records)).toEqual(['rejected', 'rejected', 'committed']);
  expect((await cluster.run('doctor')).status).toBe(1);

  expect(await cluster.succeed('apply')).toContain('gateway.shadow: false (the file had true)');
  expect(await states(cluster, ...records)).toEqual(['rejected', 'rejected', 'committed']);
  expect(await cluster.succeed('doctor')).not.toContain('shadow');
  expect(readFileSync(pathOf(cluster), 'utf8')).toContain('keepBodies: forever');
});
