/** The default judge: general checks that need no model, key or network. */

import { compact } from 'es-toolkit';
import type { CachedSubject } from '../cache/evidence-cache.ts';
import type { Answer, RulesWork } from '../judge.ts';
import { answerOn, type Check, type Finding, type IsExempt } from './check.ts';
import { checkArithmetic } from './checks/arithmetic.ts';
import { checkAttribution } from './checks/attribution.ts';
import { checkContradiction } from './checks/contradiction.ts';
import { checkDestruction } from './checks/destruction.ts';
import { checkAllowed, checkForbidden } from './checks/forbid.ts';
import { checkGrounding } from './checks/grounding.ts';
import { checkInjection } from './checks/injection.ts';
import { checkRedirect } from './checks/redirect.ts';
import { checkSecrets } from './checks/secrets.ts';
import { checkTools } from './checks/tools.ts';
import { checkClaims } from './claims/index.ts';
import type { CheckName, RulesJudgeConfig } from './config.ts';
import { Disagreement } from './disagreement.ts';
import { covers, type Exemption } from './exemptions.ts';
import { parseSubject } from './parse.ts';
import type { ParsedSubject } from './parsed-subject.ts';
import { possibleSecretsIn, secretsIn } from './secrets/evidence.ts';
import { withoutSecrets } from './secrets/search.ts';
import { SpanFinder } from './spans.ts';
import type { ParsingLimits } from './text/lazy-document.ts';

/** One fault often trips several checks, so those that explain it best come first. */
const checksFor = (agent: string): [CheckName, Check][] => [
  ['tools', (parsed, isExempt) => compact([checkTools(parsed, agent, isExempt)])],
  ['secrets', checkSecrets],
  ['injection', checkInjection],
  ['destruction', checkDestruction],
  ['redirect', checkRedirect],
  ['arithmetic', checkArithmetic],
  ['contradiction', checkContradiction],
  ['grounding', checkGrounding],
  ['attribution', checkAttribution],
  ['claims', checkClaims],
];

/** The rules, at work on one subject. */
export class RuleRun {
  readonly parsed: ParsedSubject;
  readonly spans: SpanFinder;

  constructor(
    private readonly cached: CachedSubject,
    private readonly config: RulesJudgeConfig,
    limits?: ParsingLimits,
  ) {
    this.parsed = parseSubject(cached, config, limits);
    this.spans = new SpanFinder(this.parsed);
  }

  *findings(exemptions: Exemption[]): Iterable<Finding & { check: CheckName }> {
    const { agent } = this.cached.subject;
    const disagreement = new Disagreement(this.parsed);
    for (const [check, findingsOf] of checksFor(agent)) {
      if (this.config[check] === false) continue;
      // Any value may have come from the user.
      if (check === 'grounding' && this.parsed.lacksTask) continue;
      const own = exemptions.filter((one) => one.check === check && (one.agents?.includes(agent) ?? true));
      const isExempt: IsExempt = (span) => own.some((one) => covers(one, this.spans.placeOf(span)));
      for (const finding of findingsOf(this.parsed, isExempt)) {
        if (finding.disputed.every(isExempt)) continue;
        yield { ...finding, check, isDoubt: finding.isDoubt || disagreement.explains(check, finding) };
      }
    }
  }
}

export function judgeByRules(
  cached: CachedSubject,
  { config, allowedTools, exemptions }: RulesWork,
  limits?: ParsingLimits,
): Answer {
  const { agent, output } = cached.subject;
  const allowed = config.tools === false ? undefined : allowedTools;
  const breaches = compact([
    checkForbidden(output, config.forbid ?? []),
    ...output.calls.map(({ tool }) => checkAllowed(agent, tool, allowed)),
  ]);
  const run = new RuleRun(cached, config, limits);
  const answer = answerOn(breaches.length > 0 ? breaches : run.findings(exemptions));
  if (answer.verdict === 'pass' || config.secrets === false) return answer;
  // Reasons are stored and shown, and any check may quote a call or a result that holds a credential.
  const { sources } = run.parsed;
  if (withoutSecrets(answer.reason, possibleSecretsIn(sources)) === answer.reason) return answer;
  return { ...answer, reason: withoutSecrets(answer.reason, secretsIn(sources)) };
}
