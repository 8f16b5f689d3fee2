import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { InputError, joinCluster, UnavailableError, verifyCertificate } from '../dist/index.js';
import { TestCluster } from './support/cluster.ts';
import { objectingTo } from './support/objecting.ts';

const cluster = new TestCluster();
let [user, bank, risk, gate] = [];

const next = async (agent, options?) => {
  for await (const message of agent.inbox(options)) return message;
};
const heard = (agent, event) => new Promise((resolve) => agent.once(event, resolve));

beforeAll(async () => {
  await cluster.init({
    auditors: 4,
    judges: { sentry: { use: 'rules' }, pool: objectingTo('sly') },
    agents: { user: { requester: true }, bank: { hosts: ['get_risk', 'hang'] }, risk: {}, gate: {} },
    edges: ['user -> risk', 'risk -> gate'],
    policy: { probation: 0, spotChecks: 0 },
  });
  await cluster.up();
  const tools = {
    get_risk: ({ account }, { caller }) => ({ account, risk_level: 'medium', caller }),
    hang: () => new Promise(() => {}),
  };
  [user, bank, risk, gate] = await Promise.all(
    ['user', 'bank', 'risk', 'gate'].map((name) => joinCluster({ home: cluster.homeOf(name), tools })),
  );
});

afterAll(async () => {
  await Promise.all([user, bank, risk, gate].map((agent) => agent?.close()));
  await cluster.dispose();
});

test('a report that contradicts its receipt is stopped, and the true one arrives with a certificate', async () => {
  const task = user.request('Assess A041');
  const receipt = await risk.call('bank', 'get_risk', { account: 'A041' }, { run: task.run });
  expect(JSON.parse(receipt.output)).toEqual({ account: 'A041', risk_level: 'medium', caller: 'risk' });

  const report = (level) =>
    risk.send({
      to: ['gate'],
      task,
      evidence: [receipt],
      output: `Risk for A041 is ${level}.`,
      step: 'assess',
    });
  const lie = await report('low');
  expect([lie.state, risk.feedback(lie).codes]).toEqual(['rejected', ['contradiction']]);
  const truth = await report('medium');
  expect(truth).toMatchObject({ id: 'assess', state: 'committed', path: 'sentry' });

  const message = await next(gate);
  expect(message).toMatchObject({
    proposal: truth.proposal,
    from: 'risk',
    output: { text: 'Risk for A041 is medium.' },
  });
  expect(
    await verifyCertificate(gate.certificates(message.proposal), join(cluster.dir, 'roster.json')),
  ).toMatchObject({
    state: 'committed',
    agent: 'risk',
    run: task.run,
    sentries: truth.sentries,
  });
});

test('evidence brings its run with it', async () => {
  const evidence = [await risk.call('bank', 'get_risk', { account: 'A041' }, { run: 'seven' })];
  const { state, proposal } = await risk.send({
    task: 'Assess A041',
    evidence,
    output: 'Its risk is medium.',
  });
  const { run } = await verifyCertificate(risk.certificates(proposal), join(cluster.dir, 'roster.json'));
  expect([state, run]).toEqual(['committed', 'seven']);
  evidence.push(await risk.call('bank', 'get_risk', { account: 'A049' }));
  await expect(risk.send({ task: 'Assess both', evidence, output: 'Medium.' })).rejects.toThrow('of one run');
});

test('a challenge revokes what the sentries passed, and taints what rests on it', async () => {
  const first = await user.send({
    to: ['risk'],
    task: user.request('Say something.'),
    output: 'Something sly.',
  });
  const message = await next(risk);
  const second = await risk.send({ to: ['gate'], task: message.task, evidence: [message], output: 'Noted.' });
  await next(gate);

  const events = Promise.all([heard(user, 'revoked'), heard(risk, 'revoked'), heard(gate, 'tainted')]);
  risk.challenge(message.proposal);
  expect(await events).toEqual([first.proposal, first.proposal, second.proposal]);
});

test('a signal ends each kind of waiting, and costs no message', async () => {
  const stop = new AbortController();
  const { signal } = stop;
  const waits = [
    next(gate, { signal }),
    risk.call('bank', 'hang', {}, { run: 'r', signal }),
    risk.send({ task: 'Greet.', output: 'Hello.', signal }),
  ];
  stop.abort(new Error('enough'));
  for (const { reason } of await Promise.allSettled(waits)) expect(reason.message).toBe('enough');

  await risk.send({ to: ['gate'], task: user.request('Greet.'), output: 'Hello again.' });
  expect((await next(gate)).output.text).toBe('Hello again.');
});

test('misuse gets a clear error', async () => {
  const sending = { task: 'Greet.', output: 'Hello.' };
  for (const flaw of [
    { to: ['nobody'] },
    { to: ['user'] },
    { to: 'gate' },
    { tier: 'low' },
    { output: undefined },
  ]) {
    await expect(risk.send({ ...sending, ...flaw })).rejects.toThrow(InputError);
  }
  await expect(joinCluster({ home: cluster.homeOf('risk') })).rejects.toThrow('is in use');
  await expect(joinCluster({ home: cluster.cwd })).rejects.toThrow("is not a peer's folder");
  await bank.close();
  await expect(bank.send(sending)).rejects.toThrow(UnavailableError);
  expect(() => bank.certificates('any')).toThrow(UnavailableError);
});
