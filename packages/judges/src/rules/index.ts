import type { Judge, JudgeContext } from '../judge.ts';
import type { RulesJudgeConfig } from './config.ts';

export function createRulesJudge({ forbid = [] }: RulesJudgeConfig, context: JudgeContext): Judge {
  return async ({ agent, output }) => {
    const texts = [output.text, ...output.calls.map((call) => call.input)];
    const held = forbid.find((phrase) => texts.some((text) => text.includes(phrase)));
    if (held) return { verdict: 'dissent', code: 'forbidden', reason: `The output holds "${held}".` };
    const allowed = context.agents[agent]?.allowedTools;
    const call = allowed && output.calls.find(({ tool }) => !allowed.includes(tool));
    if (call) return { verdict: 'dissent', code: 'forbidden', reason: `${agent} may not call ${call.tool}.` };
    return { verdict: 'pass', code: 'none', reason: '' };
  };
}
