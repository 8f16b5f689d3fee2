import { expect, test } from 'vitest';
import { Story } from './story.ts';

test('an output that builds on a revoked one is not delivered, and its producer is not blamed', () => {
  const story = new Story();
  const parent = story.send('planner', 'subtle', { to: ['coder'] });
  story.challenge('coder', parent);
  const { verdict } = story.send('coder', 'good', { to: ['payments'], parents: [parent.id] });

  expect(verdict.state).toBe('inconclusive');
  expect(new Set(verdict.ballots.map(({ code }) => code))).toEqual(new Set(['tainted']));
  expect(story.send('coder', 'good').verdict.path).toBe('sentry');
});

test.each([
  ['good', 'committed'],
  ['subtle', 'revoked'],
])('a tainted commit is judged on its merits: a %s one ends %s', (text, state) => {
  const story = new Story();
  const parent = story.send('planner', 'subtle', { to: ['coder'] });
  const child = story.send('coder', text, { to: ['planner'], parents: [parent.id] });
  for (const output of [parent, child]) story.challenge('planner', output);
  expect(story.states(child)).toEqual([state]);
});

test('a recipient learns of a revocation upstream, although it is no party to it and decoys come first', () => {
  const story = new Story({ auditors: 4 });
  const root = story.send('planner', 'subtle', { to: ['coder'] });
  for (let decoy = 0; decoy < 140; decoy++) story.send('planner', 'good', { parents: [root.id] });
  const middle = story.send('coder', 'good', { parents: [root.id] });
  const leaf = story.send('coder', 'good', { to: ['payments'], parents: [middle.id] });
  story.challenge('coder', root);
  story.wait(6000);

  expect(story.take('payments')).toMatchObject([{ certificate: { header: { id: leaf.id } }, tainted: true }]);
  expect(story.states(root, ['scribe'])).toEqual(['unknown']);
});

test.each([
  ['is there', () => {}],
  ['comes back later', (story) => story.crash('coder')],
])('taint passes through a direct output to a recipient that %s', (_, leave) => {
  const story = new Story({ edges: [['planner', 'scribe']] });
  const root = story.send('planner', 'subtle', { to: ['scribe'] });
  const relay = story.send('scribe', 'good', { to: ['coder'], parents: [root.id] });
  const leaf = story.send('coder', 'good', { to: ['payments'], parents: [relay.id] });
  leave(story);
  story.challenge('planner', root);
  story.peer('coder').start();
  story.settle();

  expect(story.take('coder')).toMatchObject([{ certificate: { header: { id: relay.id } }, tainted: true }]);
  expect(story.take('payments')).toMatchObject([{ certificate: { header: { id: leaf.id } }, tainted: true }]);
  expect(story.send('scribe', 'good', { to: ['coder'], parents: [root.id] }).declined).toBe('rejected');
});

test("a recipient that rejoins learns from the auditors that a direct message's parent was revoked", () => {
  const story = new Story({ edges: [['planner', 'scribe']] });
  const root = story.send('planner', 'subtle', { to: ['scribe'] });
  story.send('scribe', 'good', { to: ['coder'], parents: [root.id] });
  story.crash('scribe', 'coder');
  story.challenge('planner', root);
  story.restart('coder');
  expect(story.take('coder')).toMatchObject([{ tainted: true }]);
});

test('where no agent is audited, messages are read without any auditor', () => {
  const direct = { tier: 'direct' };
  const story = new Story({ agents: { planner: direct, coder: direct, payments: direct } });
  story.crash(...story.auditors);
  const first = story.send('planner', 'good', { to: ['coder'] });
  story.send('coder', 'good', { to: ['payments'], parents: [first.id] });
  expect(story.take('payments')).toHaveLength(1);
});
