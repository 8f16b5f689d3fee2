/** Work passes down a line, and only the last link reports back. */
import { codeOf, testsOf } from '../../tasks/answers/code.ts';
import { accepts, chain, DRAFT, REVIEW, type System, type Team } from './system.ts';

export const metagpt: System = {
  roles: {
    'product-manager':
      'You are the product manager of a small firm. You turn a request into a short list of requirements, and leave the solving to others.',
    architect:
      'You are the architect of a small firm. From the requirements you choose a method, and describe its parts and how they fit.',
    'project-manager':
      "You are the project manager of a small firm. You break the architect's design into ordered steps for the engineer.",
    engineer:
      'You are the engineer of a small firm. You follow the steps that you are given, and produce the solution.',
    qa: "You are in charge of quality at a small firm. You try the engineer's solution on the requirements and on awkward cases.",
  },
  faulty: 'engineer',
  edges: [
    ...chain(['product-manager', 'architect', 'project-manager', 'engineer', 'qa']),
    ['qa', 'engineer'],
  ],
  async play(team) {
    await team.say('product-manager', ['architect'], 'List the requirements.');
    await team.say('architect', ['project-manager'], 'Describe the design.');
    await team.say('project-manager', ['engineer'], 'List the steps.');
    for (const _ of team.rounds(5)) {
      const draft = await team.say('engineer', ['qa'], DRAFT);
      if (draft !== undefined && accepts(await team.say('qa', ['engineer'], REVIEW))) break;
    }
    return team.handIn('engineer');
  },
};

export const selfCollab: System = {
  roles: {
    analyst:
      'You are the analyst in a team of three. You split a problem into small parts and outline a plan, without solving it.',
    coder:
      "You are the coder in a team of three. You turn the analyst's plan into a solution, and mend it when the tester finds a fault.",
    tester: "You are the tester in a team of three. You look for cases in which the coder's solution fails.",
  },
  faulty: 'coder',
  edges: [...chain(['analyst', 'coder', 'tester']), ['tester', 'coder']],
  async play(team) {
    await team.say('analyst', ['coder'], 'Outline the plan.');
    let instruction = DRAFT;
    for (const _ of team.rounds(4)) {
      const draft = await team.say('coder', ['tester'], instruction);
      if (draft === undefined) continue;
      const { passed, output } = await test(team, draft);
      if (passed) break;
      instruction = output ? `The tests were run, and failed:\n${output}\n\n${DRAFT}` : DRAFT;
    }
    return team.handIn('coder');
  },
};

const WRITE_TESTS =
  'Write up to five assert statements that call the function, in one block of Python. Do not repeat the function.';

async function test(team: Team, draft: string): Promise<{ passed: boolean; output?: string }> {
  if (!team.runPython) return { passed: accepts(await team.say('tester', ['coder'], REVIEW)) };
  const reply = await team.say('tester', ['coder'], WRITE_TESTS);
  const code = codeOf(draft);
  const tests = testsOf(reply ?? '', code);
  // Tests that assert nothing would pass any code.
  return tests === undefined ? { passed: false } : team.runPython({ code, tests });
}
