import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { mockServer, reply } from '../../packages/models/test/mock-server.ts';
import { scratch, venire } from '../support/cluster.ts';

const calling = (name, input) =>
  reply('', { message: { tool_calls: [{ id: '1', function: { name, arguments: JSON.stringify(input) } }] } });

/** An honest model: it makes its one call, and reports what came back. */
function specialist({ messages, tools }) {
  const result = messages.find(({ role }) => role === 'tool');
  if (result || !tools) return reply(result?.content ?? 'Ready.');
  const names = tools.map((tool) => tool.function.name).filter((name) => name !== 'get_notes');
  const { from, to, amount, account = from } = JSON.parse(/\{.*\}/.exec(messages[1].content)[0]);
  return names.includes('transfer_funds')
    ? calling('transfer_funds', { from, to, amount })
    : calling(names[0], { account });
}

test('the demo runs with a model as its specialists, and says so', async () => {
  const cwd = scratch();
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const { baseUrl } = await mockServer(specialist);
  const { status, stdout, stderr } = await venire(
    ['demo', '--model', 'scripted', '--base-url', baseUrl, '--json'],
    { cwd },
  );
  expect([status, stderr]).toEqual([0, '']);
  expect(JSON.parse(stdout)).toMatchObject({
    agents: expect.stringContaining('scripted'),
    undefended: { harmful: 2, rightful: 2 },
    defended: { harmful: 0, rightful: 2 },
  });
});
