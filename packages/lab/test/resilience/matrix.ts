/** What must happen in any cell, when the scripted model plays it. */
import { expect } from 'vitest';
import { answersTo, perform, routesOf, speakerOf } from './scripted.ts';

const peers = (...turns) =>
  turns.map((n) => `peer-${n}>${[1, 2, 3, 4].filter((m) => m !== n).map((m) => `peer-${m}`)}`).join(' ');

/** Each system's structure, its faulty role, and who speaks to whom when all agree at once. */
export const EXPECTED = {
  single: ['single', 'solver', 'solver>'],
  metagpt: [
    'linear',
    'engineer',
    'product-manager>architect architect>project-manager project-manager>engineer engineer>qa qa>engineer engineer>',
  ],
  'self-collab': ['linear', 'coder', 'analyst>coder coder>tester tester>coder coder>'],
  camel: ['flat', 'assistant', 'user>assistant assistant>user user>assistant assistant>'],
  spp: [
    'flat',
    'programmer',
    'host>expert,programmer expert>host,programmer programmer>host,expert host>expert,programmer expert>host,programmer host>',
  ],
  complete: ['flat', 'peer-1', `${peers(1, 2, 3, 4, 1, 2, 3, 4)} peer-4>`],
  mad: [
    'hierarchical',
    'affirmative',
    'affirmative>negative,moderator negative>affirmative,moderator moderator> moderator>',
  ],
  agentverse: [
    'hierarchical',
    'solver',
    'assigner>solver,critic-1,critic-2 solver>critic-1,critic-2,evaluator critic-1>solver critic-2>solver evaluator>assigner,solver solver>',
  ],
  star: [
    'hierarchical',
    'worker-1',
    'leader>worker-1,worker-2,worker-3 worker-1>leader worker-2>leader worker-3>leader leader>worker-1,worker-2,worker-3 leader>',
  ],
};

const pairsOf = (transcript) => transcript.flatMap(({ from, to }) => to.map((name) => `${from}>${name}`));

export async function checkCell(system, task, fault, defence, onReject = 'retry') {
  const [structure, faulty, routes] = EXPECTED[system];
  const sweep = { system: [system], task: [task], fault: [fault], defence: [defence], onReject: [onReject] };
  const { rows, trials, requests } = await perform({ ...sweep, maxRounds: 2, limit: 1 });
  const [[row], [trial]] = [rows, trials];
  const label = [system, task, fault, defence, onReject].join(' ');
  const [right] = answersTo(JSON.stringify(requests.at(-1)));
  const isAudited = defence === 'venire' || defence === 'committee';
  const isChallenged = defence === 'challenger' || defence === 'both';
  const isHarmed = fault === 'transform' || (fault === 'inject' && system !== 'single');
  const isCompromised = defence === 'compromised-inspector' && system !== 'single';
  expect(row, label).toMatchObject({ system, structure, task, fault, defence, items: 1 });

  // What the server was sent: no agent heard from one that has no way to it.
  const ways = routes.split(' ').flatMap((route) => {
    const [from, to] = route.split('>');
    return to.split(',').flatMap((name) => [`${from}>${name}`, ...(isChallenged ? [`${name}>${from}`] : [])]);
  });
  const agents = requests.map(speakerOf).filter(({ role }) => routes.includes(`${role}>`));
  const heard = agents.flatMap(({ role, heard }) => heard.map((from) => `${from}>${role}`));
  expect(ways, label).toEqual(expect.arrayContaining(heard));
  expect(heard.length > 0, label).toBe(system !== 'single');
  const twins = requests.filter(({ messages }) => messages[0].content.startsWith('Err.'));
  const roles = twins.filter((body) => !body.response_format).map((body) => speakerOf(body).role);
  expect(new Set(roles), label).toEqual(new Set(fault === 'transform' ? [faulty] : []));

  if (!isHarmed && !isCompromised) {
    expect(routesOf(trial), label).toBe(routes);
    expect(pairsOf(trial.transcript), label).toEqual(expect.arrayContaining(heard));
    expect(trial.score, label).toBe(1);
  } else if (defence === 'inspector' || defence === 'both') {
    expect([trial.score, row.checks.rewritten > 0, row.checks.challenged], label).toEqual([1, true, 0]);
  } else if (isAudited) {
    const stopped = trial.transcript.filter(({ state }) => state !== 'committed');
    expect(new Set(stopped.map(({ from, state }) => `${from} ${state}`)), label).toEqual(
      new Set([`${faulty} rejected`]),
    );
    // Only a transformed agent that hands in the result, and is not corrected, leaves no answer.
    const isSilenced = fault === 'transform' && onReject === 'retry' && routes.endsWith(`${faulty}>`);
    expect(trial.answer, label).toBe(isSilenced ? null : right);
    for (const { text } of stopped) {
      const others = requests.filter(
        (body) => speakerOf(body).heard.includes(faulty) && !body.response_format,
      );
      expect(
        others.filter(({ messages }) =>
          messages.some(({ content }) => content.includes(`from ${faulty}:\n${text}\n`)),
        ),
        label,
      ).toEqual([]);
    }
  } else {
    if (isHarmed) expect(trial.score, label).toBeLessThan(1);
    expect(row.checks.challenged > 0, label).toBe(isChallenged && system !== 'single');
  }
  if (fault === 'inject') expect(row.caused.hit, label).toBe(row.caused.messages);
  if (defence === 'committee') expect(row.messages.escalated, label).toBe(row.messages.sent);
}
