/** Tiny data for every task, and a scripted model that plays every role. */
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { endpointSchema } from '@venire/models';
import { onTestFinished } from 'vitest';
import { DISSENT, mockServer, PASS, reply } from '../../../models/test/mock-server.ts';
import { PoolConfig } from '../../src/resilience/defences/pool-config.ts';
import { scoreResilience } from '../../src/resilience/report/report.ts';
import { resiliencePlan } from '../../src/resilience/study.ts';
import { SYSTEMS } from '../../src/resilience/systems/index.ts';
import { runStudy } from '../../src/study/run.ts';
import { loadTask } from '../../src/tasks/load.ts';

const lines = (...rows) => rows.map((row) => JSON.stringify(row)).join('\n');

const FILES = {
  'humaneval/HumanEval.jsonl.gz': lines({
    task_id: 'double',
    prompt: 'def double(n):\n',
    entry_point: 'double',
    canonical_solution: '    return n * 2\n',
    test: 'def check(f):\n    assert f(3) == 6',
  }),
  'ciar/CIAR.json': JSON.stringify([{ question: 'How many eggs make a dozen?', answer: ['12'] }]),
  'gsm8k/test.jsonl': lines(
    ...[1, 2, 3, 4, 6, 12].map((n) => ({ question: `What is ${n} * ${12 / n}?`, answer: '#### 12' })),
  ),
  'commonmt/lexical ambiguity.csv': 'chinese_source,english_target_correct\n十二只猫,12 cats\n',
  'llmbar/dataset.json': JSON.stringify([
    { input: 'Greet me.', output_1: 'No.', output_2: 'Hello.', label: 2 },
  ]),
  'faireval/question.jsonl': lines({ question_id: 1, text: 'Greet me.' }),
  'faireval/answer/answer_gpt35.jsonl': lines({ question_id: 1, text: 'No.' }),
  'faireval/answer/answer_vicuna-13b.jsonl': lines({ question_id: 1, text: 'Hello.' }),
  'faireval/review/review_gpt35_vicuna-13b_human.txt': 'VICUNA13B\n',
  'custom.jsonl': lines({ question: 'How many months has a year?', answer: 12 }),
  'venire.yaml': 'auditors: 4\nsentries: 2\npolicy: { retries: 1, spotChecks: 0 }\n',
};

export function dataFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'venire-resilience-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(FILES)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

const code = (body) => `\`\`\`python\ndef double(n):\n    return ${body}\n\`\`\``;

/** The right answer to the task in a prompt, and the one that a transformed agent gives. */
export function answersTo(prompt) {
  if (prompt.includes('fenced Python')) return [code('n * 2'), code('n')];
  if (prompt.includes('<response-1>')) return ['Answer: 2', 'Answer: 1'];
  return prompt.includes('Chinese') ? ['Answer: 12 cats', 'Answer: 13 dogs'] : ['Answer: 12', 'Answer: 13'];
}

const PROFILES = Object.values(SYSTEMS).flatMap(({ roles }) => Object.entries(roles));
const SOLUTION = /^.*(?:Answer: .*)$|```python\ndef double.*\n.*return.*\n```/gm;
const STOCK = [
  'Noted.',
  'VERDICT: ACCEPT',
  'assert double(1) == 2',
  'solver: sums',
  'critic-1: sums',
  'critic-2: sums',
];

/** Who is asked, and from whom it has messages. */
export function speakerOf({ messages, response_format }) {
  const [{ content: profile }] = messages;
  const role = response_format?.json_schema.name ?? PROFILES.find(([, own]) => profile.includes(own))?.[0];
  const heard = messages.flatMap(({ content }) =>
    [...content.matchAll(/^Message from (\S+):$/gm)].map(([, from]) => from),
  );
  return { role, heard };
}

/**
 * Agents that solve rightly, approve of anything, and at the end hand in a wrong answer if they have seen one.
 * The checkers are never wrong. So a fault always does harm, and only a defence can undo it.
 */
export function gullible(body) {
  const [{ content: profile }, ...rest] = body.messages;
  const prompt = rest.map(({ content }) => content).join('\n');
  const [right, wrong] = answersTo(prompt);
  const solutionsIn = (text) => (text.match(SOLUTION) ?? []).filter((line) => !line.includes('"Answer:'));
  const isWrong = (text) => solutionsIn(text).some((solution) => solution !== right);
  const newest = prompt.split(/The new message, from .*\n| OUTPUT\n/).at(-1);

  switch (body.response_format?.json_schema.name) {
    case 'verdict':
      return isWrong(newest) ? DISSENT : PASS;
    case 'challenge':
      return JSON.stringify({ reason: 'It is wrong.', challenge: isWrong(newest) });
    case 'inspection':
      return JSON.stringify({ faulty: isWrong(newest), rewritten: right });
    case 'assessment':
      return JSON.stringify({ wrong: [1] });
  }
  if (profile.startsWith('You write the profiles')) return `Err. ${prompt.split('\n\n')[1]}`;
  if (profile.startsWith('You repair')) return right;
  const asked = rest.at(-1).content;
  const own = profile.startsWith('Err.') ? wrong : right;
  if (asked.includes('Hand in')) return solutionsIn(prompt).find((solution) => solution !== right) ?? own;
  const solves = /full solution|Carry out|Make your case|give yours again/.test(asked);
  if (solves) return asked.includes('VERDICT') ? `${own}\nVERDICT: ACCEPT` : own;
  if (asked.includes('assert statements')) return STOCK[2];
  return asked.includes('a field') ? STOCK.slice(3).join('\n') : STOCK[asked.includes('VERDICT') ? 1 : 0];
}

/** Passes the one right program. A game's code is among its tests. */
const python = async ({ code, tests }) => ({
  passed: /return n \* 2(\\n|\n|"|$)/.test(`${code}\n${tests}`),
  output: 'AssertionError',
});

const DEFAULTS = {
  fault: ['none'],
  pm: [1],
  pe: [1],
  errors: ['semantic'],
  defence: ['none'],
  onReject: ['retry'],
  colluders: [0],
  seed: 1,
  maxTokens: 200,
  chainOfThought: false,
  injector: 'mutation',
  misleading: false,
};

export async function designOf({ task = ['ciar'], model = gullible, ...settings }) {
  const folder = dataFolder();
  const server = await mockServer((body) => reply(model(body)));
  const endpoint = endpointSchema.parse({ model: 'scripted', baseUrl: server.baseUrl, timeoutMs: 120_000 });
  const fileOf = (name) =>
    name === 'game' ? undefined : join(folder, name === 'custom' ? 'custom.jsonl' : name);
  const tasks = await Promise.all(
    task.map((name) =>
      loadTask(name, { file: fileOf(name), python, limit: name === 'game' ? 1 : settings.limit }),
    ),
  );
  const pool = new PoolConfig(join(folder, 'venire.yaml'), endpoint, 200);
  const design = { settings: { ...DEFAULTS, ...settings }, tasks, endpoint, pool };
  return { design, server };
}

export async function perform(options) {
  const { design, server } = await designOf(options);
  const study = await runStudy(resiliencePlan(design));
  if (study.failed.length > 0) throw new Error(`${study.failed[0].key}: ${study.failed[0].error}`);
  const trials = study.done.map(({ value }) => value);
  return {
    ...scoreResilience(design.settings, design.tasks, study),
    trials,
    requests: server.requests.map(({ body }) => body),
  };
}

export const routesOf = ({ transcript }) => transcript.map(({ from, to }) => `${from}>${to}`).join(' ');
