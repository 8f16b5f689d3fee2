/** A producer's core on its own, for what the simulator's short runs and single inputs do not reach. */
import { Agent, Verifier } from '@venire/protocol';
import { afterEach, expect, test, vi } from 'vitest';
import { content, makePool } from '../../protocol/test/pool.ts';
import { MemoryLedger } from '../src/world/memory-ledger.ts';

afterEach(() => vi.restoreAllMocks());

async function producerOf(outputs, options) {
  const pool = await makePool(options);
  const { roster } = pool;
  const ledger = new MemoryLedger();
  const core = new Agent({ signer: pool.signers[7], verifier: new Verifier(roster), ledger });
  const events = [];
  const give = (input) => {
    const work = core.step(input, 0);
    ledger.write(work.store);
    events.push(...work.events);
  };
  const receive = (from, message) => give({ kind: 'received', from, message });
  const seen = (kind) => events.filter((event) => event.kind === kind);
  const headers = () => seen('numbered').map(({ header }) => header);
  const share = (from, header, of = header) =>
    receive(from, { kind: 'share', proposal: header.id, share: pool.share(from, of) });

  give({ kind: 'started' });
  for (const member of roster.auditors) {
    give({ kind: 'link', member, up: true });
    receive(member, { kind: 'resumed', headers: [] });
  }
  for (let ticket = 1; ticket <= outputs; ticket++) {
    const fields = { recipients: [], run: 'run', step: `${ticket}`, parents: [], tier: 'sentry' };
    give({ kind: 'submit', ticket, draft: { ...content(), ...fields, salt: new Uint8Array(32) } });
  }
  const drawn = () => seen('drawn').map(({ sentries }) => sentries);
  const rightDraws = () => headers().map((header) => pool.draw(header).sentries);
  return { pool, roster, give, receive, seen, headers, share, drawn, rightDraws };
}

test('draws that complete while it gathers are announced at the end, with no check of their own', async () => {
  const { roster, give, headers, share, drawn, rightDraws } = await producerOf(3);
  const singles = vi.spyOn(roster, 'verifyDraw');
  give({ kind: 'batch', on: true });
  for (const auditor of roster.auditors) for (const header of headers()) share(auditor, header);
  expect(drawn()).toEqual([]);
  give({ kind: 'batch', on: false });
  expect(drawn()).toEqual(rightDraws());
  expect(singles).not.toHaveBeenCalled();
});

test.each([5, 6, 7])(
  'two liars spoil no draw, with %i shares gathered and the rest later',
  async (gathered) => {
    const { roster, give, seen, headers, share, drawn, rightDraws } = await producerOf(2);
    const [first, second] = headers();
    const send = (auditors) => {
      give({ kind: 'batch', on: true });
      for (const auditor of auditors) {
        share(auditor, first);
        share(auditor, second, auditor < 2 ? first : second);
      }
      give({ kind: 'batch', on: false });
    };
    send(roster.auditors.slice(0, gathered));
    send(roster.auditors.slice(gathered));
    expect(drawn()).toEqual(rightDraws());
    expect(seen('dropped')).toEqual([0, 1].map((from) => ({ kind: 'dropped', from, code: 'bad-share' })));
  },
);

test("a known liar's share is checked as it comes, and spoils no later batch", async () => {
  const { roster, give, headers, share, drawn, rightDraws } = await producerOf(3);
  const [first, ...later] = headers();
  for (const auditor of roster.auditors) share(auditor, first, auditor === 0 ? later[0] : first);
  const singles = vi.spyOn(roster, 'verifyDraw');
  give({ kind: 'batch', on: true });
  for (const auditor of roster.auditors)
    for (const header of later) share(auditor, header, auditor === 0 ? first : header);
  give({ kind: 'batch', on: false });
  expect(drawn()).toEqual(rightDraws());
  expect(singles).not.toHaveBeenCalled();
});

test.each([
  [2, 32],
  [8, 8],
  [40, 4],
])('one of %i agents keeps %i proposals without a draw', async (agents, undrawn) => {
  const { headers } = await producerOf(40, { bystanders: agents - 2 });
  expect(headers()).toHaveLength(undrawn);
});

test('a draw makes room for the next proposal, and so does a verdict of the pool', async () => {
  const { pool, roster, receive, headers, share } = await producerOf(8, { bystanders: 14 });
  const [first, second] = headers();
  for (const auditor of roster.auditors) share(auditor, first);
  expect(headers()).toHaveLength(5);
  receive(0, { kind: 'certificate', certificate: pool.poolCertificate(Array(7).fill('pass'), second) });
  expect(headers()).toHaveLength(6);
});
