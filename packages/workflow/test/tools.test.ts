import { EventEmitter } from 'node:events';
import { expect, test, vi } from 'vitest';
import { Mailbox } from '../src/mailbox.ts';
import { hostTools } from '../src/tools.ts';

const request = { caller: 'clerk', run: 'one', tool: 'pay', input: '{"amount":5}' };

/** A host whose inbox holds the committed call. */
function hostWith(tainted) {
  const output = { text: '', calls: [{ tool: request.tool, input: request.input }] };
  const transport = Object.assign(new EventEmitter(), {
    name: 'bank',
    async *inbox() {
      yield { proposal: 'call', from: request.caller, run: request.run, output, tainted };
    },
  });
  Mailbox.of(transport);
  const run = vi.fn(() => 'Paid.');
  return {
    transport,
    run,
    handle: hostTools([{ name: 'pay', host: 'bank', sideEffects: true, run }], () => transport),
  };
}

test('a committed call with side effects runs', async () => {
  expect(await hostWith(false).handle(request)).toBe('Paid.');
});

test('a call that is tainted, before or after it arrives, does not run', async () => {
  const [before, after] = [hostWith(true), hostWith(false)];
  after.transport.emit('tainted', 'call');
  for (const { handle, run } of [before, after]) {
    await expect(handle(request)).rejects.toThrow('revoked');
    expect(run).not.toHaveBeenCalled();
  }
});
