/** After a prune, the bytes of no file in the cluster's folder hold the text. */

import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { joinCluster } from '../../dist/index.js';
import { Connection } from '../../packages/node/src/ledger/connection.ts';
import { eventually, TestCluster, venire } from '../support/cluster.ts';

const HORIZON_MS = 3000;
const MARKERS = ['task', 'evidence', 'output', 'input', 'receipt', 'reply', 'reason'].map(
  (part) => `quagga${part}`,
);
const JUDGE = `export default ({ output }) => {
  console.error(output.text);
  if (output.text === 'quaggabad') return { verdict: 'dissent', code: 'objection', reason: 'quaggareason' };
  return { verdict: 'pass', code: 'none', reason: output.text.slice(0, 20) };
};`;

/** In another process, since closing a file drops the locks that this one holds on it. */
const filesWith = ({ dir }, text) =>
  spawnSync('grep', ['-rlaF', text, '.'], { cwd: dir, encoding: 'utf8' })
    .stdout.split('\n')
    .filter(Boolean)
    .sort();

const untilOld = () => sleep(2 * HORIZON_MS + 100);

async function next(agent) {
  for await (const message of agent.inbox()) return message;
}

async function started(config = {}) {
  const cluster = new TestCluster();
  const agents = [];
  const leave = () => Promise.all(agents.splice(0).map((agent) => agent.close()));
  onTestFinished(() => leave().then(() => cluster.dispose()));
  writeFileSync(join(cluster.cwd, 'judge.mjs'), JUDGE);
  await cluster.init({
    auditors: 4,
    judges: { sentry: { use: 'module', path: 'judge.mjs' } },
    agents: { bank: { hosts: ['look_up'] }, writer: {}, reader: {} },
    edges: ['writer -> reader'],
    policy: { probation: 0, spotChecks: 0, timeouts: { horizonMs: HORIZON_MS } },
    ...config,
  });
  await cluster.up();
  const tools = { look_up: () => 'quaggareceipt' };
  for (const name of ['bank', 'writer', 'reader'])
    agents.push(await joinCluster({ home: cluster.homeOf(name), tools }));
  const [, writer, reader] = agents;

  async function send(words = 1) {
    const receipt = await writer.call('bank', 'look_up', 'quaggainput');
    const [task, output] = ['quaggatask', 'quaggaoutput '.repeat(words)];
    const evidence = [receipt, { role: 'user', content: 'quaggaevidence' }];
    expect(await writer.send({ to: ['reader'], task, evidence, output })).toMatchObject({
      state: 'committed',
    });
  }
  async function converse(words) {
    await send(words);
    await reader.send({ task: 'Reply.', evidence: [await next(reader)], output: 'quaggareply' });
  }
  return { cluster, reader, send, converse, leave };
}

test('a prune clears running and stopped peers, every epoch, the logs and what was set aside', async () => {
  const { cluster, reader, converse } = await started();
  expect(await reader.send({ task: 'Err.', output: 'quaggabad' })).toMatchObject({ state: 'rejected' });
  for (const words of [1, 30, 200, 5, 2000, 90]) await converse(words);
  await cluster.succeed('backup', 'monday');
  await cluster.succeed('roster', 'renew');
  for (const words of [1, 30, 200]) await converse(words);

  cluster.signal('auditor-4', 'SIGKILL');
  await eventually(async () => expect((await cluster.peer('auditor-4')).up).toBe(false));
  await cluster.succeed('ledger', 'rebuild', '--peer', 'auditor-4');
  await cluster.succeed('restore', 'monday', '--only', 'auditor-4', '--replace');
  const holder = new Connection(join(cluster.homeOf('auditor-1'), 'ledger.1.db'));
  onTestFinished(() => holder.close());
  expect(holder.column('SELECT count(*) FROM bodies')).toEqual([6]);
  for (const marker of MARKERS) expect(filesWith(cluster, marker), marker).not.toEqual([]);
  expect(filesWith(cluster, 'quagga').join()).toMatch(/peer\.log.*replaced.*\.before-/);
  const exported = await cluster.exported('auditor-1');

  await untilOld();
  await cluster.succeed('ledger', 'prune');
  expect(filesWith(cluster, 'quagga')).toEqual([]);
  expect(await cluster.exported('auditor-1')).toEqual(exported);
  await converse(1);
});

test('a shorter horizon also frees the bodies of earlier epochs', async () => {
  const { cluster, converse, leave } = await started({ policy: { timeouts: { horizonMs: 3_600_000 } } });
  await converse(1);
  await leave();
  const path = join(cluster.cwd, 'venire.yaml');
  writeFileSync(path, readFileSync(path, 'utf8').replace('3600000', HORIZON_MS));
  await cluster.succeed('apply');
  await untilOld();
  await cluster.succeed('ledger', 'prune');
  expect(filesWith(cluster, 'quagga')).toEqual([]);
});

test('a prune that cannot finish says why, exits non-zero and loses no message', async () => {
  const { cluster, reader, send } = await started();
  await send();
  await cluster.succeed('backup', '.venire/backups/monday');
  await untilOld();
  const holder = new Connection(join(cluster.homeOf('auditor-2'), 'ledger.db'));
  holder.exec('BEGIN; SELECT * FROM bodies');
  const blocked = await cluster.run('ledger', 'prune');
  holder.close();
  expect(blocked.status).toBe(3);
  expect(blocked.stderr).toMatch(
    /auditor-2.ledger\.db may still hold.*reading it.*monday may still hold.*a backup/s,
  );
  expect(filesWith(cluster, 'quagga').join()).not.toMatch(/\.\/peers\/auditor-[134]/);

  renameSync(join(cluster.dir, 'backups'), join(cluster.cwd, 'backups'));
  const unread = await cluster.run('ledger', 'prune', '--json');
  expect([unread.status, JSON.parse(unread.stdout).waiting]).toEqual([1, { reader: 1 }]);
  expect((await next(reader)).output.text).toBe('quaggaoutput ');
  await cluster.succeed('ledger', 'prune');
  expect(filesWith(cluster, 'quagga')).toEqual([]);
});

test('a damaged ledger fails a prune, and goes whole once it has been rebuilt', async () => {
  const { cluster, converse, leave } = await started();
  await converse(1);
  await leave();
  await cluster.succeed('down');
  writeFileSync(join(cluster.homeOf('auditor-1'), 'ledger.db'), 'garbage', { flag: 'r+' });
  expect(await cluster.run('ledger', 'prune')).toMatchObject({
    status: 3,
    stderr: expect.stringContaining('damaged'),
  });
  await cluster.succeed('ledger', 'rebuild', '--peer', 'auditor-1');
  await untilOld();
  await cluster.succeed('ledger', 'prune');
  expect(filesWith(cluster, 'quagga')).toEqual([]);
  expect(readdirSync(cluster.homeOf('auditor-1')).filter((name) => name.includes('before'))).toEqual([]);
});

test('retention sweeps the ledgers of agents that are not running', async () => {
  const { cluster, converse, leave } = await started({
    judges: { sentry: { use: 'rules', grounding: false } },
  });
  await converse(1);
  await leave();
  await cluster.succeed('down');
  expect(filesWith(cluster, 'quagga').join()).toMatch(/reader.*writer/);
  await untilOld();
  const up = await venire(['up', '--detach'], { cwd: cluster.cwd, env: { VENIRE_KEEP_BODIES: '1s' } });
  expect(up.status, up.stderr).toBe(0);
  await eventually(() => expect(filesWith(cluster, 'quagga')).toEqual([]));
});
