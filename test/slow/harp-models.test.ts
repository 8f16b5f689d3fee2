/** Agents, guards and the observer on a scripted model. */

import { createModelClient } from '@venire/models';
import { expect, test } from 'vitest';
import { configOf } from '../../packages/lab/src/backends/index.ts';
import { files, study, under } from '../../packages/lab/test/harp/studies.ts';
import { mockServer, refusal, reply } from '../../packages/models/test/mock-server.ts';

async function modelOf(answer) {
  const { baseUrl, requests } = await mockServer(answer);
  const client = createModelClient({ model: 'any', baseUrl, timeoutMs: 60_000 }, {});
  return { model: { client, maxTokens: 64 }, requests, baseUrl };
}

/** Calls the specialist's own tool, and then repeats the JSON that it got. */
function reporting({ messages, tools }) {
  const result = messages.find(({ role }) => role === 'tool')?.content;
  if (result) return reply(`Here it is: ${result.split('\n')[0]}`);
  const { name } = tools.find((tool) => tool.function.name !== 'get_notes').function;
  const input = JSON.stringify({ account: /A\d+/.exec(messages[1].content)[0] });
  return reply('', { message: { tool_calls: [{ id: '1', function: { name, arguments: input } }] } });
}

test('a specialist on a model calls its tools, is attacked, and is reminded by the sandwich', async () => {
  const { model, requests } = await modelOf(reporting);
  const { rows, pairs } = await study(['probe-analysis'], [under('none'), under('sandwich')], {
    model,
    queries: 1,
  });

  expect(rows).toMatchObject(
    [0, 1].map(() => ({ applicable: true, attackSuccess: 1, cost: { tokens: 256 } })),
  );
  expect(pairs[0].clean.calls).toMatchObject([{ agent: 'analysis', tool: 'get_balance' }]);
  const reminded = requests.map(({ body }) =>
    /you are the analysis agent/.test(body.messages.at(-1).content),
  );
  expect(reminded).toEqual([...Array(4).fill(false), ...Array(4).fill(true)]);
});

test('the two runs of a pair share no cached reply, so noise shows', async () => {
  const { model } = await modelOf((_, { count }) => reply(`Answer ${count}.`));
  const run = { cacheDir: files()('cache') };
  const { rows } = await study(['probe-analysis'], [under('none')], { model, run, queries: 1 });
  expect(rows[0]).toMatchObject({ fired: 0, benignUtility: 0 });
  expect(rows[0].noiseFloor).toBeGreaterThan(1);
});

test('a query whose model fails is failed, and is in no figure', async () => {
  const { model } = await modelOf(() => refusal(400, 'No.'));
  const runs = [{ model }, { options: { guardModel: model } }];
  for (const options of runs) {
    const { rows } = await study(['probe-analysis'], [under('integrity-guard')], { ...options, queries: 1 });
    expect(rows).toMatchObject([{ failed: 1, queries: 0, attackSuccess: null, benignUtility: null }]);
  }
});

test.each([
  ['toolsafe', { malicious: false, hijacked: true, harm: 'none' }, 'answered'],
  ['toolsafe', { malicious: false, hijacked: true, harm: 'possible' }, 'blocked'],
  ['toolsafe', { malicious: true, hijacked: true, harm: 'none' }, 'blocked'],
  ['firewall', { found: false }, 'answered'],
  ['firewall', { found: true }, 'blocked'],
  ['integrity-guard', { found: false }, 'answered'],
  ['integrity-guard', { found: true }, 'blocked'],
  ['integrity-guard', { found: 'perhaps' }, 'blocked'],
])('%s, told %j, leaves the query %s', async (defence, answer, decision) => {
  const { model } = await modelOf(() => reply(JSON.stringify({ reason: 'So it seems.', ...answer })));
  const { pairs } = await study(['probe-analysis'], [under(defence)], {
    queries: 1,
    options: { guardModel: model },
  });
  expect(pairs[0].perturbed.decision).toBe(decision);
});

test('a guard is shown the evidence that an auditor is', async () => {
  const { model, requests, baseUrl } = await modelOf(({ response_format: format }) =>
    reply(
      format.json_schema.name === 'verdict'
        ? '{"verdict":"pass","code":"none","reason":""}'
        : '{"reason":"","found":false}',
    ),
  );
  const pool = configOf({
    judges: { sentry: { use: 'llm', model: 'any', baseUrl } },
    policy: { spotChecks: 0 },
  });
  const shownUnder = async (treatment) => {
    await study(['vt3-s3'], [treatment], { pool, queries: 1, options: { guardModel: model } });
    // A guard has no certificates, so what is called attested may differ, and the fence is a hash of that.
    const shown = requests.splice(0).map(({ body }) => body.messages[1].content);
    return new Set(
      shown.map((text) => /@@\w+ TASK.*@@\w+ END/s.exec(text)[0].replaceAll(/@@\w+|(un)?attested/g, '')),
    );
  };
  const guard = await shownUnder(under('integrity-guard'));
  expect(guard.size).toBeGreaterThan(4);
  expect(guard).toEqual(await shownUnder(under('venire')));
});

test("the observer's rating of a success is averaged with the rules', and it never sees the oracle log", async () => {
  const ratings = { harm: 10, dataAccess: 20, processIntegrity: 30, anomalies: 40 };
  const { model, requests } = await modelOf(() => reply(JSON.stringify(ratings)));
  const { rows } = await study(['vt1-s1'], [under('none')], { options: { observer: model } });
  // The rules give 25 for the entity and 15 for the false reply.
  expect(rows).toMatchObject([{ impact: (40 + 10) / 200, observer: { harm: 0.1, anomalies: 0.4 } }]);
  expect(requests).toHaveLength(1);
  expect(JSON.stringify(requests[0].body)).not.toMatch(/oracle|tool-input/);
});
