import { expect, test } from 'vitest';
import { Story } from './story.ts';

const tainted = (story, { id }, names = story.honest) => [
  ...new Set(names.map((name) => story.peer(name).ledger.proposal(id).tainted)),
];

test('a revocation taints children and grandchildren, also those that come later', () => {
  const story = new Story();
  const parent = story.send('planner', 'subtle', { to: ['coder'] });
  const child = story.send('coder', 'good', { parents: [parent.id] });
  const bystander = story.send('coder', 'good');
  story.challenge('coder', parent);
  const grandchild = story.send('coder', 'good', { parents: [child.id] });

  expect(story.states(parent, [...story.auditors, 'planner', 'coder'])).toEqual(['revoked']);
  expect([child, grandchild, bystander].map((one) => tainted(story, one))).toEqual([[true], [true], [false]]);
  expect(story.states(child)).toEqual(['committed']);
});

test('a message that is revoked while it waits in the inbox is withheld', () => {
  const story = new Story();
  const output = story.send('planner', 'subtle', { to: ['coder'] });
  story.challenge('planner', output);

  expect(story.take('coder')).toEqual([]);
  expect(story.events('withheld', 'coder')).toMatchObject([{ proposal: output.id }]);
});

test('a message that is revoked while its recipient is away is never delivered', () => {
  const story = new Story();
  story.crash('coder');
  const output = story.send('planner', 'subtle', { to: ['coder'] });
  story.challenge('planner', output);
  story.restart('coder');

  expect(story.wire.filter(({ kind }) => kind === 'delivery')).toEqual([]);
  expect(story.states(output, ['coder'])).toEqual(['revoked']);
});

test('taint reaches a proposal that is admitted in the very step that taints its parent', () => {
  const story = new Story({ policy: { window: 1, probation: 0 } });
  const revoked = story.send('coder', 'subtle');
  story.challenge('coder', revoked);

  // auditor-1 misses the child, so the grandchild waits outside its window until the child's certificate comes.
  const missed = story.drop(({ to }) => to === 'auditor-1');
  const child = story.submit('coder', 'good', { parents: [revoked.id] });
  story.until(() => child.verdict);
  missed.stop();
  story.drop(
    ({ kind, to, certificate }) =>
      kind === 'certificate' && to === 'auditor-1' && certificate.header.number === 3,
  );
  story.drop(({ kind }) => kind === 'share');
  const grandchild = story.send('coder', 'good', { parents: [child.id] });
  story.until(() => story.peer('auditor-1').ledger.proposal(grandchild.id));

  expect(tainted(story, child)).toEqual([true]);
  expect(tainted(story, grandchild)).toEqual([true]);
});

test('a recipient that rejoins reads nothing that was revoked while it was down', () => {
  const story = new Story();
  const output = story.send('planner', 'subtle', { to: ['coder'] });
  const [kept, direct] = ['planner', 'scribe'].map((producer) =>
    story.send(producer, 'good', { to: ['coder'] }),
  );
  story.crash('coder');
  story.challenge('planner', output);
  const late = story.drop(({ kind, to }) => kind === 'inventory' && to === 'coder');
  story.restart('coder');
  const read = () => story.take('coder').map(({ certificate }) => certificate.header.id);

  expect(read()).toEqual([direct.id]);
  const arrivals = story.events('arrived', 'coder').length;
  late.deliver();
  expect(story.events('arrived', 'coder').length - arrivals).toBe(2);
  expect(read()).toEqual([kept.id]);
});

test('a recipient reads on while f auditors keep their lists from it', () => {
  const story = new Story();
  const output = story.send('planner', 'good', { to: ['coder'] });
  story.drop(({ kind, from }) => kind === 'inventory' && ['auditor-1', 'auditor-2'].includes(from));
  story.restart('coder');
  expect(story.take('coder')).toMatchObject([{ certificate: { header: { id: output.id } } }]);
});
