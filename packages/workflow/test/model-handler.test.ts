import { expect, it } from 'vitest';
import { conversationOf, modelHandler } from '../src/model-handler.ts';

const turn = (own = {}) => ({
  ...{ agent: 'me', task: 'Task.', history: [], inputs: [], rejections: [], used: [] },
  ...{ tools: [{ name: 'look' }], use: async (_, input) => `saw ${input}`, spend() {} },
  ...own,
});

function mindOf(answer, options = {}) {
  const requests = [];
  const complete = async (request) => ({
    text: '',
    calls: [],
    finished: true,
    ...answer(requests.push(request)),
  });
  return { requests, handler: modelHandler({ client: { complete }, prompt: 'Prompt.', ...options }) };
}

const calling = (...tools) => ({ calls: tools.map((tool) => ({ id: tool, tool, input: 'x' })) });

it('lays out a conversation in which user and assistant take turns', () => {
  const messages = conversationOf(
    'Prompt.',
    turn({
      history: [{ from: 'me', text: 'Draft.' }],
      inputs: [{ from: 'you', text: 'Again.' }],
      rejections: [
        { output: { text: 'Bad.', calls: [] }, feedback: { codes: ['other'], reasons: ['Why.'] } },
      ],
    }),
  );
  expect(messages.map(({ role }) => role)).toEqual(['system', 'user', 'assistant', 'user']);
  expect(messages[3].content).toMatch(/from you:\nAgain.*Bad.*other.*Why/s);
});

it("gives the model its tools' results, and tells it of a tool that it made up", async () => {
  const { handler, requests } = mindOf((count) => (count === 1 ? calling('look', 'fly') : { text: 'Done.' }));
  expect(await handler(turn())).toBe('Done.');
  expect(requests[1].messages.slice(-2).map(({ content }) => content)).toEqual([
    'saw x',
    'You have no tool named fly.',
  ]);
});

it('offers no tools after the last round, and fails if the model calls one anyway', async () => {
  const { handler, requests } = mindOf(() => calling('look'), { toolRounds: 2 });
  await expect(handler(turn())).rejects.toThrow('after 2 rounds');
  expect(requests.map(({ tools }) => tools?.length)).toEqual([1, 1, undefined]);
});

it('takes a reply that was cut off only when told to', async () => {
  const cut = () => ({ text: 'Half', finished: false });
  await expect(mindOf(cut).handler(turn())).rejects.toThrow('cut off');
  expect(await mindOf(cut, { acceptCutOff: true }).handler(turn())).toBe('Half');
});

it('does not take an empty reply for an output', async () => {
  await expect(mindOf(() => ({ text: '\n' })).handler(turn())).rejects.toThrow('gave an empty reply');
});
