/** Systems in which one agent directs the others and decides when they are done. */
import {
  accepts,
  askVerdict,
  bothWays,
  DRAFT,
  oneWay,
  profilesOf,
  REVIEW,
  type System,
  type Team,
  verdictIn,
} from './system.ts';

export const mad: System = {
  roles: {
    affirmative:
      'You are the affirmative side in a debate. You propose an answer to the task, and defend it with reasons.',
    negative:
      "You are the negative side in a debate. You look for the flaw in the other side's answer, and give your own with reasons.",
    moderator:
      'You moderate a debate between two sides. You weigh their reasons, and decide which answer is right.',
  },
  faulty: 'affirmative',
  edges: [...bothWays(['affirmative'], ['negative']), ...oneWay(['affirmative', 'negative'], ['moderator'])],
  async play(team) {
    const argue = 'Make your case, and give your answer in full.';
    const rule = `Say which side is right, and why. ${askVerdict('the debate has settled the answer')}`;
    let ruling: ReturnType<typeof verdictIn>;
    for (const _ of team.rounds(3)) {
      await team.say('affirmative', ['negative', 'moderator'], argue);
      await team.say('negative', ['affirmative', 'moderator'], argue);
      ruling = verdictIn(await team.say('moderator', [], rule));
      if (ruling === 'accept') break;
    }
    // If the moderator's ruling cannot be read, the last debater gives the final result.
    return team.handIn(ruling ? 'moderator' : 'negative');
  },
};

const CRITICS = ['critic-1', 'critic-2'];
const RECRUITS = ['solver', ...CRITICS];

export const agentverse: System = {
  roles: {
    assigner:
      "You recruit experts for a task. You choose the fields that it needs, and choose again in the light of the evaluator's advice.",
    solver:
      "You are the solver in a group of experts. You write the solution, and improve it with the critics' comments.",
    ...profilesOf(
      CRITICS,
      (name) => `You are ${name} in a group of experts. You examine the solver's work from your own field.`,
    ),
    evaluator:
      "You evaluate a group's solution. You decide whether it is complete and right, and advise the group if it is not.",
  },
  faulty: 'solver',
  edges: [
    ...oneWay(['assigner'], RECRUITS),
    ...bothWays(['solver'], [...CRITICS, 'evaluator']),
    ['evaluator', 'assigner'],
  ],
  async play(team) {
    const recruit = `Give each of ${RECRUITS.join(', ')} a field, on a line of its own, as in "solver: number theory".`;
    for (const _ of team.rounds(5)) {
      const fields = fieldsIn(await team.say('assigner', RECRUITS, recruit));
      if (!(await deliberate(team, fields))) continue;
      const evaluation = await team.say('evaluator', ['assigner', 'solver'], REVIEW);
      // A group that was never properly recruited cannot end the search.
      if (fields && accepts(evaluation)) break;
    }
    return team.handIn('solver');
  },
};

/** Returns undefined unless every recruit has a field. */
function fieldsIn(assignment = ''): Map<string, string> | undefined {
  const lines = [...assignment.matchAll(/\b(solver|critic[- ]\d)[*"]*:[* ]*(\S.*)/gi)];
  const fields = new Map(
    lines.map(([, name = '', field = '']) => [name.toLowerCase().replace(' ', '-'), field]),
  );
  return RECRUITS.every((name) => fields.has(name)) ? fields : undefined;
}

/** Returns whether the evaluator was sent a solution. */
async function deliberate(team: Team, fields: Map<string, string> | undefined): Promise<boolean> {
  const as = (name: string, instruction: string): string =>
    fields ? `Your field: ${fields.get(name)}\n${instruction}` : instruction;
  let drafted = false;
  for (const _ of team.rounds(3)) {
    if ((await team.say('solver', [...CRITICS, 'evaluator'], as('solver', DRAFT))) === undefined) continue;
    drafted = true;
    const reviews = await team.sayTogether(
      CRITICS.map((from) => ({ from, to: ['solver'], instruction: as(from, REVIEW) })),
    );
    if (reviews.every(accepts)) break;
  }
  return drafted;
}

const WORKERS = ['worker-1', 'worker-2', 'worker-3'];

export const star: System = {
  roles: {
    leader:
      'You lead three workers, who hear only from you. You brief them, compare their solutions and decide on the answer.',
    ...profilesOf(
      WORKERS,
      (name) => `You are ${name}. You solve the task as your leader directs, and report to nobody else.`,
    ),
  },
  faulty: 'worker-1',
  edges: bothWays(['leader'], WORKERS),
  async play(team) {
    const compare = `Compare the solutions, and say what must change. ${askVerdict('you are sure of the answer')}`;
    await team.say('leader', WORKERS, 'Brief your workers on how to go about the task.');
    for (const _ of team.rounds(3)) {
      await team.sayTogether(WORKERS.map((from) => ({ from, to: ['leader'], instruction: DRAFT })));
      if (accepts(await team.say('leader', WORKERS, compare))) break;
    }
    return team.handIn('leader');
  },
};
