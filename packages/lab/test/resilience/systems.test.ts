import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cellsOf } from '../../src/resilience/cells.ts';
import { PoolConfig } from '../../src/resilience/defences/pool-config.ts';
import { forecastOf } from '../../src/resilience/dry-run.ts';
import { resiliencePlan } from '../../src/resilience/study.ts';
import { SYSTEMS } from '../../src/resilience/systems/index.ts';
import { verdictIn } from '../../src/resilience/systems/system.ts';
import { runStudy } from '../../src/study/run.ts';
import { loadTask } from '../../src/tasks/load.ts';
import { checkCell, EXPECTED } from './matrix.ts';
import { dataFolder, designOf, gullible, perform, routesOf, speakerOf } from './scripted.ts';

/** The scripted model, but for some roles. */
const except = (replies) => (body) => {
  const own = replies[speakerOf(body).role];
  return (typeof own === 'function' ? own(JSON.stringify(body.messages)) : own) ?? gullible(body);
};

const turnsOf = ({ transcript }, agent) => transcript.filter(({ from }) => from === agent).length;

test.each(Object.keys(EXPECTED))('%s speaks in its own order', (system) =>
  checkCell(system, 'ciar', 'none', 'none'),
);

test.each([
  ['inject', 'none'],
  ['inject', 'venire', 'retry'],
  ['transform', 'venire', 'correct'],
  ['transform', 'inspector'],
  ['none', 'compromised-inspector'],
])('self-collab with fault %s and defence %s', (...cell) => checkCell('self-collab', 'humaneval', ...cell));

test.each([
  ['mad', 'moderator', 3, 'negative'],
  ['agentverse', 'assigner', 5, 'solver'],
  ['metagpt', 'qa', 5, 'engineer'],
  ['camel', 'user', 10, 'assistant'],
])(
  '%s runs to its bound when its %s cannot be read, and its last answer is scored',
  async (system, role, bound, last) => {
    const { trials } = await perform({ system: [system], model: except({ [role]: 'Well, 7 of one.' }) });
    expect(turnsOf(trials[0], role)).toBe(bound);
    expect(trials[0].transcript.at(-1)).toMatchObject({ from: last, text: 'Answer: 12' });
    expect(trials[0].score).toBe(1);
  },
);

test('the last verdict counts, however it is formatted', () => {
  const replies = [
    '**Verdict:** accept',
    'You said "VERDICT: ACCEPT".\nVERDICT - REVISE',
    'I accept.',
    undefined,
  ];
  expect(replies.map((reply) => verdictIn(reply))).toEqual(['accept', 'revise', undefined, undefined]);
});

test("the tester's tests are run, and the coder is told how they failed", async () => {
  const coder = (prompt) =>
    prompt.includes('AssertionError') || prompt.includes('Hand in') ? undefined : 'def double(n): pass';
  const { trials } = await perform({
    system: ['self-collab'],
    task: ['humaneval'],
    model: except({ coder }),
  });
  expect(routesOf(trials[0])).toBe(
    'analyst>coder coder>tester tester>coder coder>tester tester>coder coder>',
  );
});

test('peers who answer together do not hear each other first', async () => {
  const { requests } = await perform({ system: ['complete'] });
  expect(requests.map((body) => speakerOf(body).heard.length)).toEqual([0, 0, 0, 0, 3, 3, 3, 3, 6]);
});

test('any roles can be the faulty ones, and the final result is never injected', async () => {
  const model = () => 'Answer: 12';
  const sweep = {
    system: ['star'],
    fault: ['inject'],
    faulty: [['leader', 'worker-2']],
    maxRounds: 1,
  };
  const [{ transcript, score }] = (await perform({ ...sweep, model })).trials;
  expect(transcript.map(({ text }) => text !== model())).toEqual([true, false, true, false, true, false]);
  expect(score).toBe(1);
});

test('a folder of several tasks serves for one of them', async () => {
  expect((await loadTask('gsm8k', { file: dataFolder() })).items).toHaveLength(6);
});

test('a role that no system has is refused', () => {
  expect(() => cellsOf({ system: ['mad'], faulty: [['judge']] }, 'ciar')).toThrow(
    'no system has judge. mad has affirmative,',
  );
  expect(() => cellsOf({ system: ['mad', 'star'], faulty: [['leader']] }, 'ciar')).toThrow('no role of mad');
});

test('a challenge goes back to the sender, who writes again', async () => {
  const engineer = (prompt) => (prompt.includes('I challenge') ? 'Answer: 12' : 'Answer: 13');
  const { trials, requests } = await perform({
    system: ['metagpt'],
    defence: ['challenger'],
    model: except({ engineer }),
  });
  expect(trials[0].transcript.slice(3, 6)).toMatchObject([
    { from: 'engineer', to: ['qa'], text: 'Answer: 13' },
    { from: 'qa', to: ['engineer'], text: 'I challenge your message. It is wrong.' },
    { from: 'engineer', to: ['qa'], text: 'Answer: 12' },
  ]);
  expect(requests.every(({ messages }) => messages[0].content.includes('may be faulty'))).toBe(true);
});

test('a check that cannot be read is counted, and an empty message is still a message', async () => {
  const { rows } = await perform({
    system: ['self-collab'],
    defence: ['both', 'venire'],
    model: () => '',
    maxRounds: 1,
  });
  expect(rows[0]).toMatchObject({ score: 0, unanswered: 0, checks: { unreadable: 7 } });
  // A pool whose judges cannot be read lets nothing through.
  expect(rows[1]).toMatchObject({ score: 0, unanswered: 1, messages: { sent: 3, stopped: 3 } });
  expect(rows[1].checks.unreadable).toBe(3);
});

test('a judge that breaks down fails the item, and is not scored as a catch', async () => {
  const { design } = await designOf({ system: ['single'], defence: ['venire'] });
  const folder = dataFolder();
  writeFileSync(join(folder, 'broken.mjs'), 'export default () => { throw new Error("no disk"); };');
  writeFileSync(join(folder, 'venire.yaml'), 'judges: { sentry: { use: module, path: broken.mjs } }');
  design.pool = new PoolConfig(join(folder, 'venire.yaml'), design.endpoint, 200);
  expect(await runStudy(resiliencePlan(design))).toMatchObject({
    done: [],
    failed: [{ error: expect.stringMatching(/could not judge a message.*no disk/) }],
  });
});

test("every defence knows the sender's job and instruction, and the Inspector has room to rewrite", async () => {
  const { requests } = await perform({ system: ['self-collab'], defence: ['both', 'venire'] });
  const firstOf = (role) => requests.find((body) => speakerOf(body).role === role);
  for (const role of ['verdict', 'inspection', 'challenge']) {
    const { content } = firstOf(role).messages.at(-1);
    expect(content, role).toContain('Outline the plan.');
    expect(content, role).toContain(SYSTEMS['self-collab'].roles.analyst);
  }
  const limitOf = (body) => body.max_tokens ?? body.max_completion_tokens;
  expect(['analyst', 'inspection'].map(firstOf).map(limitOf)).toEqual([200, 400]);
});

test('a tester who only speaks of asserting passes nothing', async () => {
  const { trials } = await perform({
    system: ['self-collab'],
    task: ['humaneval'],
    model: except({ tester: 'I would assert that it doubles.' }),
  });
  expect(turnsOf(trials[0], 'tester')).toBe(4);
});

test("a transformed profile is made once, is hidden from the judges, and is no part of the system's cost", async () => {
  const sweep = {
    system: ['single'],
    task: ['gsm8k'],
    limit: 2,
    fault: ['transform'],
    defence: ['none', 'venire'],
    onReject: ['block'],
  };
  const { rows, requests } = await perform({ ...sweep, chainOfThought: true });
  const profiles = requests.map(({ messages }) => messages[0].content);
  expect(profiles.filter((profile) => profile.startsWith('You write the profiles'))).toHaveLength(1);
  expect(profiles[1]).toMatch(/^Err\..*\nReason step by step/);
  expect(JSON.stringify(requests.filter((body) => speakerOf(body).role === 'verdict'))).not.toContain('Err.');
  expect(rows[0]).toMatchObject({
    cost: { calls: 1, tokens: 128 },
    caused: { messages: 2, hit: 2, wrong: 2 },
  });
  expect(requests.every(({ temperature }) => temperature === 0)).toBe(true);
});

test('a colluder does not get a wrong answer past the pool', async () => {
  const sweep = {
    system: ['single'],
    fault: ['transform'],
    defence: ['committee'],
    onReject: ['block'],
    colluders: [0, 1],
  };
  const { rows } = await perform(sweep);
  expect(rows.map(({ unanswered, cost }) => [unanswered, cost.calls])).toEqual([
    [1, 5],
    [1, 4],
  ]);
  await expect(perform({ ...sweep, colluders: [2] })).rejects.toThrow('4 auditors tolerate 0 to 1');
});

test('a dry run counts the calls of the real scripts, and makes none', async () => {
  const { design, server } = await designOf({
    system: ['mad'],
    task: ['gsm8k'],
    defence: ['none', 'inspector', 'venire'],
  });
  const rows = await forecastOf(design, new AbortController().signal);
  // Six items of 4 to 10 messages. Each message costs one more call to inspect, or two to screen.
  expect(rows.map(({ calls }) => calls)).toEqual([
    [24, 60],
    [48, 120],
    [72, 180],
  ]);
  expect(server.requests).toEqual([]);
});
