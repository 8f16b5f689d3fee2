import { expect, onTestFinished, test } from 'vitest';
import { declare } from '../../packages/workflow/test/files.ts';
import { good } from '../support/cluster.ts';
import { TestGateway } from '../support/gateway.ts';

const CLUSTER = { auditors: 1, faults: 0, judges: { sentry: { use: 'rules' } }, policy: { probation: 0 } };

test("a run takes its agent from the gateway, whose clients' outputs stay out of its trace", async () => {
  const gateway = new TestGateway();
  onTestFinished(() => gateway.dispose());
  const user = { requester: true, tier: 'direct' };
  await gateway.start({ ...CLUSTER, agents: { a: { tier: 'sentry' }, user } });
  expect((await gateway.ask('a', '/audit', good('before'))).json.state).toBe('committed');

  // The agent's turn is itself a client of the gateway, so that request surely comes while the run holds the folder.
  const { baseUrl, apiKey } = gateway.access.a;
  const request = {
    method: 'POST',
    headers: { authorization: `Bearer ${apiKey}` },
    body: JSON.stringify(good('during')),
  };
  const code = `export const ask = async () =>
    (await (await fetch('${baseUrl}/audit', ${JSON.stringify(request)})).json()).state;`;
  const agents = { a: { tier: 'sentry', program: 'ask' } };
  const file = declare({ ...CLUSTER, input: 'a', output: 'a', agents }, code);
  const { status, stdout, stderr } = await gateway.run(
    'run',
    file,
    '--input',
    'Go.',
    '--cluster',
    gateway.dir,
    '--json',
  );
  expect(status, stderr).toBe(0);
  expect(stderr).not.toContain('Warning');
  expect(JSON.parse(stdout)).toMatchObject({ result: { text: 'committed' }, trace: [{ step: 'a/1' }] });
  expect((await gateway.ask('a', '/verdicts/during')).json.state).toBe('committed');
});
