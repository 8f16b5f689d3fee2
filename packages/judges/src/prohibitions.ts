/** What the operator forbade. It is checked ahead of every chain, so that no stage or auditor can overturn it. */
import type { Subject } from '@venire/protocol';
import type { JudgeConfig } from './config.ts';
import type { Judge, JudgeContext } from './judge.ts';
import { clip, type Finding } from './rules/check.ts';
import { checkForbidden } from './rules/checks/forbid.ts';

/** Every phrase that a rule judge among these forbids, once. */
export const forbiddenBy = (judges: JudgeConfig[]): string[] => [
  ...new Set(judges.flatMap((judge) => (judge.use === 'rules' ? (judge.forbid ?? []) : []))),
];

function checkAllowed({ agent, output }: Subject, allowed?: string[]): Finding | undefined {
  const call = allowed && output.calls.find(({ tool }) => !allowed.includes(tool));
  if (!call) return undefined;
  const reason = `${agent} calls ${clip(call.tool)}, but may call only: ${allowed.join(', ') || 'no tool'}.`;
  return { code: 'forbidden', reason };
}

export function createProhibitionsJudge(chain: JudgeConfig[], { forbid = [], agents }: JudgeContext): Judge {
  const phrases = [...new Set([...forbid, ...forbiddenBy(chain)])];
  return async (subject) => {
    const fault =
      checkForbidden(subject.output, phrases) ?? checkAllowed(subject, agents[subject.agent]?.allowedTools);
    return fault ? { verdict: 'dissent', ...fault } : { verdict: 'pass', code: 'none', reason: '' };
  };
}
