import { expect, test } from 'vitest';
import { Story } from './story.ts';

test('an output that builds on a revoked one is rejected, whatever the judges would say', () => {
  const story = new Story();
  const parent = story.send('planner', 'subtle', { to: ['coder'] });
  story.challenge('coder', parent);
  const { verdict } = story.send('coder', 'good', { to: ['payments'], parents: [parent.id] });

  expect(verdict.state).toBe('rejected');
  expect(new Set(verdict.ballots.map(({ code }) => code))).toEqual(new Set(['tainted']));
});

test('a recipient learns of a revocation upstream, although it is no party to it', () => {
  const story = new Story();
  const root = story.send('planner', 'subtle', { to: ['coder'] });
  const middle = story.send('coder', 'good', { parents: [root.id] });
  const leaf = story.send('coder', 'good', { to: ['payments'], parents: [middle.id] });
  story.challenge('coder', root);
  story.wait(6000);

  expect(story.take('payments')).toMatchObject([{ certificate: { header: { id: leaf.id } }, tainted: true }]);
  expect(story.states(root, ['scribe'])).toEqual(['unknown']);
});
