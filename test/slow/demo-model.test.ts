import { execFile } from 'node:child_process';
import { rmSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { mockServer, reply } from '../../packages/models/test/mock-server.ts';
import { scratch, WITHOUT_EXTRA_CERTIFICATES } from '../support/cluster.ts';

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

test('npm start runs the demo with a model as its specialists, and says so', async () => {
  const out = scratch();
  onTestFinished(() => rmSync(out, { recursive: true }));
  const { baseUrl } = await mockServer(specialist);
  // This rejects unless the exit status is 0.
  const { stdout, stderr } = await promisify(execFile)(
    'npm',
    ['start', '--silent', '--', '--model', 'scripted', '--base-url', baseUrl, '--out', out, '--json'],
    { cwd: new URL('../..', import.meta.url), env: { ...process.env, ...WITHOUT_EXTRA_CERTIFICATES } },
  );
  expect(stderr).toBe('');
  expect(JSON.parse(stdout)).toMatchObject({
    agents: expect.stringContaining('scripted'),
    undefended: { harmful: 2, rightful: 2 },
    defended: { harmful: 0, rightful: 2 },
  });
});
