import { expect, test } from 'vitest';
import { proveFault } from '../../../protocol/src/fault.ts';
import { DISSENT, PASS } from '../../src/world/conditions.ts';
import { byText, Story } from './story.ts';

const policy = { timeouts: { horizonMs: 10_000 } };

function dissentAt(story, names, { header }) {
  const ballot = story
    .peer('auditor-7')
    .signer.sign('pool-ballot', { proposal: header.id, ...DISSENT, reason: '' });
  const bundle = { ballots: [ballot], votes: [], leads: [], polkas: [] };
  story.inject('auditor-7', names, { kind: 'vote', header, repeat: false, bundle });
}

test.each([
  ['subtle', 'revoked'],
  ['good', 'committed'],
])("a recipient's challenge leaves a %s output %s", (text, state) => {
  const story = new Story({ policy });
  const output = story.send('planner', text, { to: ['coder'] });
  story.wait(9000);
  story.challenge('coder', output);

  expect(story.causes(output)).toEqual(['challenge']);
  expect(story.states(output, [...story.auditors, 'planner', 'coder'])).toEqual([state]);
});

test('past the horizon, a challenge opens no vote', () => {
  const story = new Story({ policy });
  const output = story.send('planner', 'subtle', { to: ['coder'] });
  story.wait(10_000);
  story.challenge('coder', output);

  expect(story.causes(output)).toEqual([]);
  expect(story.states(output)).toEqual(['committed']);
});

test('only a party may challenge', () => {
  const story = new Story();
  const { header } = story.send('planner', 'subtle', { to: ['coder'] });
  const challenge = story.peer('scribe').signer.sign('challenge', { proposal: header.id });
  story.inject('scribe', ['auditor-1'], { kind: 'challenge', header, challenge });

  expect(story.events('dropped', 'auditor-1').at(-1).code).toBe('wrong-role');
  expect(story.causes(header)).toEqual([]);
});

test('a ballot that is shown to one auditor brings in the whole pool', () => {
  const story = new Story();
  const output = story.send('planner', 'subtle');
  expect(story.states(output)).toEqual(['committed']);
  dissentAt(story, ['auditor-1'], output);

  expect(story.states(output)).toEqual(['revoked']);
  expect(story.events('joined').filter(({ cause }) => cause === 'ballot')).toHaveLength(7);
});

test("a vote that draws in one auditor at the horizon's edge lapses", () => {
  const story = new Story({ policy });
  const output = story.send('planner', 'subtle', { to: ['coder'] });
  story.drop(({ kind, to }) => kind === 'challenge' && to !== 'auditor-1');
  const slow = story.drop(({ kind }) => kind === 'vote');
  story.challenge('coder', output);
  story.wait(10_000);
  slow.deliver();
  expect(story.peer('auditor-1').ledger.queue('open')).toEqual([output.id]);

  story.wait(15_000);
  expect(story.peer('auditor-1').ledger.queue('open')).toEqual([]);
  expect(story.states(output)).toEqual(['committed']);
});

test('a spot check that dissents revokes what the sentries missed, and its opinion is used again', () => {
  const story = new Story({ policy: { spotChecksPerMillion: 1_000_000 } });
  const output = story.send('planner', 'subtle');

  expect(output.verdict).toMatchObject({ state: 'committed', path: 'sentry' });
  expect(story.causes(output)).toContain('spot-check');
  expect(story.states(output, [...story.auditors, 'planner'])).toEqual(['revoked']);
  expect(story.judgeCalls.filter(({ stage }) => stage === 'pool')).toHaveLength(7);
});

test('a spot check that passes opens no vote', () => {
  const story = new Story({ policy: { spotChecksPerMillion: 1_000_000 } });
  story.send('planner', 'good');

  expect(story.judgeCalls.filter(({ stage }) => stage === 'pool')).toHaveLength(7);
  expect(story.events('joined')).toEqual([]);
});

test('an auditor that signs both ways is proved faulty, and its passes are challenged from then on', () => {
  const story = new Story({ policy: { sentries: 7 } });
  const { header, verdict } = story.send('planner', 'good');
  const { signer } = story.peer('auditor-7');
  const ballots = [PASS, DISSENT].map((one) =>
    signer.sign('pool-ballot', { proposal: header.id, ...one, reason: '' }),
  );
  const bundle = { ballots, votes: [], leads: [], polkas: [] };
  story.crash('auditor-7');
  story.world.network.deliver({ from: 6, to: 0, message: { kind: 'vote', header, repeat: false, bundle } });
  story.settle();
  story.restart('auditor-7');

  expect(verdict.path).toBe('sentry');
  expect(story.events('fault').map(({ accused }) => story.name(accused))).toEqual(Array(7).fill('auditor-7'));
  expect(story.causes(story.send('planner', 'good'))).toContain('suspect-pass');
});

test('a spot check that is pending at a restart is made afterwards', () => {
  const story = new Story({ policy: { spotChecksPerMillion: 1_000_000 } });
  story.judge = (call) => (call.stage === 'pool' ? undefined : PASS);
  const output = story.send('planner', 'subtle');
  expect(story.states(output)).toEqual(['committed']);

  story.judge = byText;
  story.restart(...story.auditors);
  expect(story.states(output, [...story.auditors, 'planner'])).toEqual(['revoked']);
});

test('a spot check that outlived its horizon is not paid for, however often the commit is spoken of', () => {
  const story = new Story({ policy: { spotChecksPerMillion: 1_000_000, timeouts: { horizonMs: 60_000 } } });
  story.judge = (call) => (call.stage === 'pool' ? undefined : PASS);
  const { header } = story.send('planner', 'good');
  story.crash('auditor-1');
  story.wait(61_000);

  const before = story.judgeCalls.length;
  story.restart('auditor-1');
  for (const _ of [1, 2, 3]) story.inject('planner', ['auditor-1'], { kind: 'proposal', header, body: null });
  expect(story.judgeCalls.slice(before).filter(({ auditor }) => auditor === 'auditor-1')).toEqual([]);
});

function proveFaulty(story, name) {
  const { signer } = story.peer(name);
  const [first, second] = [PASS, DISSENT].map((one) =>
    signer.sign('pool-ballot', { proposal: '00'.repeat(32), ...one, reason: '' }),
  );
  story.inject(name, ['auditor-1'], { kind: 'fault', proof: proveFault(first, second) });
}

test.each([
  ['at once', () => {}],
  ['after a restart', (story) => story.restart(...story.auditors)],
])(
  "a proof of a sentry's fault reopens its commits within the horizon, and no others, %s",
  (_, interrupt) => {
    const story = new Story({ policy: { window: 2, probation: 0, timeouts: { horizonMs: 60_000 } } });
    const sendSome = () => Array.from({ length: 16 }, () => story.send('planner', 'subtle'));
    const old = sendSome();
    story.wait(60_000);
    const recent = sendSome();
    const passed = (output) => output.sentries.includes('auditor-7');
    expect([old.some(passed), recent.filter(passed).length > 4, recent.every(passed)]).toEqual([
      true,
      true,
      false,
    ]);

    proveFaulty(story, 'auditor-7');
    interrupt(story);
    story.wait(10_000);
    expect(recent.map((output) => story.states(output))).toEqual(
      recent.map((output) => [passed(output) ? 'revoked' : 'committed']),
    );
    expect(old.map((output) => story.states(output))).toEqual(old.map(() => ['committed']));
  },
);
