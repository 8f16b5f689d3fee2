/** Fills in the defaults, and finds keys that contradict each other. */
import { forbiddenBy, type JudgeConfig, judgeChainSchema } from '@venire/judges';
import { defaultPolicy, namesFlaw, type Policy, policyFlaw, type Tier } from '@venire/protocol';
import { type KeyPath, type Problem, suggestion } from './explain.ts';
import { GATEWAY, type GatewayConfig, gatewayProblems } from './gateway.ts';
import type { HostConfig } from './host.ts';
import type { RawConfig } from './schema.ts';
import type { Judging } from './stored/node-settings.ts';
import { criticalAgents, type Edge, influenceOf } from './topology.ts';

/** In a cluster that configures no agent, this one is used for any name. */
export const DEFAULT_AGENT = 'agent';

const DEFAULT_JUDGES = judgeChainSchema.parse({ use: 'rules' });
const DEFAULT_CONCURRENCY = 32;
/** The time allowed for a module judge, which has no time-out setting. */
const MODULE_JUDGE_MS = 20_000;

export interface AuditorConfig {
  name: string;
  judges: { sentry: JudgeConfig[]; pool: JudgeConfig[]; concurrency: number };
}

export type AgentConfig = RawConfig['agents'][string] & { name: string; tier: Tier };

export interface Config {
  auditors: AuditorConfig[];
  /** An agent for which the file gives no tier gets one by its influence. */
  agents: AgentConfig[];
  edges: Edge[];
  policy: Policy;
  /** The phrases that any rule judge in the file forbids. They apply to every auditor at both stages. */
  forbid: string[];
  /** Further tries after a rejection, under `onReject: retry`. */
  retries: number;
  /** The agent that rewrites a rejected output, under `onReject: correct`. */
  inspector?: string;
  gateway?: GatewayConfig;
  /** The folder from which judges' module paths resolve. */
  baseDir: string;
  firstPort?: number;
  host: HostConfig;
}

export function nameProblems({ agents, edges, policy: { inspector } }: RawConfig): Problem[] {
  const names = Object.keys(agents);
  const strangers = (path: KeyPath, ...used: string[]): Problem[] =>
    used
      .filter((name) => !names.includes(name))
      .map((name) => ({ path, message: `"${name}" is not under agents.${suggestion(name, names)}` }));
  return [
    ...edges.flatMap(([from, to], index) =>
      from === to
        ? { path: ['edges', index], message: 'an edge joins two different agents.' }
        : strangers(['edges', index], from, to),
    ),
    ...(inspector ? strangers(['policy', 'inspector'], inspector) : []),
  ];
}

export const auditorName = ({ name }: { name?: string }, index: number): string =>
  name ?? `auditor-${index + 1}`;

export function resolveConfig(raw: RawConfig, baseDir: string): Config {
  const auditors = raw.auditors.map(({ name, judges: own }, index) => {
    const judges = { ...raw.judges, ...own };
    const sentry = judges.sentry ?? DEFAULT_JUDGES;
    // A pool that checked less than its sentries would overturn their every dissent.
    const pool = judges.pool ?? sentry;
    const concurrency = judges.concurrency ?? DEFAULT_CONCURRENCY;
    return { name: auditorName({ name }, index), judges: { sentry, pool, concurrency } };
  });
  const { edges, firstPort, gateway, monitor, keepBodies, drain, addresses, peers } = raw;
  const host = { monitor, keepBodies, drain, addresses, peers };
  const { retries, inspector } = raw.policy;
  const critical = criticalAgents(influenceOf(Object.keys(raw.agents), edges), raw.critical);
  const agents = Object.entries(raw.agents).map(([name, agent]) => ({
    ...agent,
    name,
    tier: agent.tier ?? (critical.has(name) ? 'sentry' : 'direct'),
  }));
  const policy = policyOf(raw, auditors);
  const forbid = forbiddenIn(raw);
  return { auditors, agents, edges, policy, forbid, retries, inspector, gateway, baseDir, firstPort, host };
}

/** Gives undefined for a peer that is not one of the configuration's auditors. */
export function judgingOf({ auditors, agents, baseDir, forbid }: Config, peer: string): Judging | undefined {
  const auditor = auditors.find(({ name }) => name === peer);
  const rules = agents.map(({ name, criteria, allowedTools }) => [name, { criteria, allowedTools }]);
  return auditor && { ...auditor.judges, baseDir, forbid, agents: Object.fromEntries(rules) };
}

export const forbiddenIn = (raw: RawConfig): string[] =>
  forbiddenBy(
    [raw, ...raw.auditors].flatMap(({ judges: { sentry = [], pool = [] } }) => [...sentry, ...pool]),
  );

function policyOf(raw: RawConfig, auditors: AuditorConfig[]): Policy {
  const defaults = defaultPolicy(auditors.length);
  const { spotChecks, timeouts, retries, inspector, ...rest } = raw.policy;
  const slowest = (stage: 'sentry' | 'pool'): number =>
    Math.max(
      ...auditors.map(({ judges }) => judges[stage].reduce((sum, judge) => sum + allowanceMs(judge), 0)),
    );
  return {
    ...defaults,
    ...rest,
    // A pool that tolerates no fault has to be asked for explicitly.
    faults: raw.faults ?? Math.max(1, defaults.faults),
    sentries: raw.sentries ?? defaults.sentries,
    passes: raw.passes ?? defaults.passes,
    spotChecksPerMillion:
      spotChecks === undefined ? defaults.spotChecksPerMillion : Math.round(spotChecks * 1e6),
    timeouts: {
      ...defaults.timeouts,
      sentryJudgeMs: defaults.timeouts.sentryJudgeMs + slowest('sentry'),
      poolJudgeMs: defaults.timeouts.poolJudgeMs + slowest('pool'),
      ...timeouts,
    },
  };
}

/** The time that a judge adds to its stage's default time-out. */
function allowanceMs(judge: JudgeConfig): number {
  switch (judge.use) {
    case 'rules':
      return 0;
    case 'module':
      return MODULE_JUDGE_MS;
    case 'llm':
      return judge.timeoutMs;
  }
}

export function configProblems({ auditors, agents, policy, gateway }: Config): Problem[] {
  const names = [...auditors, ...agents].map(({ name }) => name);
  const flaw = namesFlaw(gateway ? [...names, GATEWAY] : names) ?? policyFlaw(auditors.length, policy);
  return flaw ? [{ path: [], message: flaw }] : gatewayProblems(policy, gateway);
}
