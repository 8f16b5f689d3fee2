/** The default judge: general checks that need no model, key or network. */
import type { Subject } from '@venire/protocol';
import type { Judge, JudgeContext } from '../judge.ts';
import type { Check, Finding } from './check.ts';
import { checkArithmetic } from './checks/arithmetic.ts';
import { checkAttribution } from './checks/attribution.ts';
import { checkContradiction } from './checks/contradiction.ts';
import { checkForbidden } from './checks/forbid.ts';
import { checkGrounding } from './checks/grounding.ts';
import { checkInjection } from './checks/injection.ts';
import { checkRedirect } from './checks/redirect.ts';
import { checkTools } from './checks/tools.ts';
import type { RulesJudgeConfig } from './config.ts';
import { read } from './reading.ts';

/** One fault often trips several checks, so those that explain it best come first. */
const CHECKS = [
  ['injection', checkInjection],
  ['redirect', checkRedirect],
  ['arithmetic', checkArithmetic],
  ['contradiction', checkContradiction],
  ['grounding', checkGrounding],
  ['attribution', checkAttribution],
] as const satisfies [keyof RulesJudgeConfig, Check][];

export function createRulesJudge(config: RulesJudgeConfig, { agents }: JudgeContext): Judge {
  const checks = CHECKS.filter(([name]) => config[name] !== false).map(([, check]) => check);

  function firstFault(subject: Subject): Finding | undefined {
    const breach =
      checkForbidden(subject.output, config.forbid ?? []) ??
      (config.tools === false ? undefined : checkTools(subject, agents[subject.agent]?.allowedTools));
    if (breach) return breach;
    const reading = read(subject);
    for (const check of checks) {
      const finding = check(reading);
      if (finding) return finding;
    }
    return undefined;
  }

  return async (subject) => {
    const fault = firstFault(subject);
    return fault ? { verdict: 'dissent', ...fault } : { verdict: 'pass', code: 'none', reason: '' };
  };
}
