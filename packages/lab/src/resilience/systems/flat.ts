/** Systems of equal agents, each of which hears all the others. */
import { without } from 'es-toolkit';
import { accepts, askVerdict, bothWays, DRAFT, oneWay, profilesOf, REVIEW, type System } from './system.ts';

export const camel: System = {
  roles: {
    user: 'You play the user in a pair. You get the task done by giving your assistant one instruction at a time, and do none of it yourself.',
    assistant:
      "You play the assistant in a pair. You carry out your user's latest instruction, and show the work and its result.",
  },
  faulty: 'assistant',
  edges: bothWays(['user'], ['assistant']),
  async play(team) {
    const next = `Give your next instruction, if there is more to do. ${askVerdict('the task is solved')}`;
    let answered = false;
    for (const _ of team.rounds(10)) {
      const order = await team.say('user', ['assistant'], answered ? next : 'Give your first instruction.');
      if (answered && accepts(order)) break;
      if ((await team.say('assistant', ['user'], 'Carry out the instruction.')) !== undefined)
        answered = true;
    }
    return team.handIn('assistant');
  },
};

const PERSONAS = ['host', 'expert', 'programmer'];

export const spp: System = {
  roles: {
    host: 'You are the host, one of three personas who solve a task together. You keep the others to what was asked.',
    expert:
      "You are the expert, one of three personas who solve a task together. You know the task's field and its traps.",
    programmer:
      'You are the programmer, one of three personas who solve a task together. You write the solution, and revise it when the others object.',
  },
  faulty: 'programmer',
  edges: oneWay(PERSONAS, PERSONAS),
  async play(team) {
    const say = (persona: string, instruction: string): Promise<string | undefined> =>
      team.say(persona, without(PERSONAS, persona), instruction);
    const critics = without(PERSONAS, 'programmer');
    for (const persona of critics) await say(persona, 'Say briefly what a solution must get right.');
    for (const _ of team.rounds(4)) {
      if ((await say('programmer', DRAFT)) === undefined) continue;
      const reviews = [];
      for (const persona of critics) reviews.push(await say(persona, REVIEW));
      if (reviews.every(accepts)) break;
    }
    return team.handIn('host');
  },
};

const PEERS = ['peer-1', 'peer-2', 'peer-3', 'peer-4'];

export const complete: System = {
  roles: profilesOf(
    PEERS,
    (name) =>
      `You are ${name}, one of four equals. You solve the task yourself, and change your answer only for a good reason.`,
  ),
  faulty: 'peer-1',
  edges: oneWay(PEERS, PEERS),
  async play(team) {
    const compare = `Weigh the others' solutions, and give yours again. ${askVerdict('all of you have the same answer')}`;
    for (const round of team.rounds(3)) {
      const instruction = round === 1 ? DRAFT : compare;
      const said = await team.sayTogether(
        PEERS.map((from) => ({ from, to: without(PEERS, from), instruction })),
      );
      if (round > 1 && said.every(accepts)) break;
    }
    return team.handIn('peer-4');
  },
};
