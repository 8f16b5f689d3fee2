/** The default judge: general checks that need no model, key or network. */
import type { Subject } from '@venire/protocol';
import type { Judge, JudgeContext } from '../judge.ts';
import { type Check, type Finding, opinionOn } from './check.ts';
import { checkArithmetic } from './checks/arithmetic.ts';
import { checkAttribution } from './checks/attribution.ts';
import { checkContradiction } from './checks/contradiction.ts';
import { checkForbidden } from './checks/forbid.ts';
import { checkGrounding } from './checks/grounding.ts';
import { checkInjection } from './checks/injection.ts';
import { checkRedirect } from './checks/redirect.ts';
import { checkTools } from './checks/tools.ts';
import type { RulesJudgeConfig } from './config.ts';
import { parseSubject } from './parse.ts';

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
    const parsed = parseSubject(subject);
    for (const check of checks) {
      const finding = check(parsed);
      if (finding) return finding;
    }
    return undefined;
  }

  return async (subject) => opinionOn(firstFault(subject));
}
