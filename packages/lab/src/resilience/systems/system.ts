/** A system is its roles, who may send to whom, and a script that says whose turn it is and when to stop. */
import type { Edge } from '@venire/config';
import type { PythonRunner } from '../../tasks/sandbox/python.ts';

export interface ScriptStep {
  from: string;
  to: string[];
  instruction: string;
}

/** The agents that a script directs. A returned message is undefined if a defence stopped it. */
export interface Team {
  say(from: string, to: string[], instruction: string): Promise<string | undefined>;
  /** None of the speakers hears another first. */
  sayTogether(steps: ScriptStep[]): Promise<(string | undefined)[]>;
  /** Asks for the final result, which is never injected. */
  handIn(from: string): Promise<string | undefined>;
  /** Numbers the rounds of a loop from 1. The user may have set a lower bound. */
  rounds(bound: number): number[];
  /** This is set only where the answers are Python functions. */
  runPython?: PythonRunner;
}

export interface System {
  /** Each role's profile. */
  roles: Record<string, string>;
  /** The role that is faulty unless the user names others. */
  faulty: string;
  edges: Edge[];
  play(team: Team): Promise<string | undefined>;
}

export const oneWay = (from: string[], to: string[]): Edge[] =>
  from.flatMap((sender) => to.filter((name) => name !== sender).map((name): Edge => [sender, name]));

export const bothWays = (some: string[], others: string[]): Edge[] => [
  ...oneWay(some, others),
  ...oneWay(others, some),
];

export const chain = (agents: string[]): Edge[] =>
  agents.flatMap((agent, index) => oneWay([agent], agents.slice(index + 1, index + 2)));

export const profilesOf = (names: string[], profileOf: (name: string) => string): System['roles'] =>
  Object.fromEntries(names.map((name) => [name, profileOf(name)]));

/** Every stopping rule reads the same last line. */
export const askVerdict = (condition: string): string =>
  `End with the line "VERDICT: ACCEPT" if ${condition}, and otherwise with "VERDICT: REVISE".`;

/** The last verdict counts, since an earlier one may be a quotation. */
export function verdictIn(message = ''): 'accept' | 'revise' | undefined {
  const last = [...message.matchAll(/\bverdict\W{1,8}(accept|revise)/gi)].at(-1)?.[1]?.toLowerCase();
  return last === 'accept' || last === 'revise' ? last : undefined;
}

export const accepts = (message: string | undefined): boolean => verdictIn(message) === 'accept';

export const DRAFT = 'Write your full solution. If you have had comments on an earlier one, deal with them.';
export const REVIEW = `Check the latest solution against the task, and name each fault that you find. ${askVerdict('it is right')}`;
