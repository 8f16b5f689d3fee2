/** Fills in the defaults, and finds what is wrong between keys. */
import { forbiddenBy, type JudgeConfig, judgeChainSchema } from '@venire/judges';
import { defaultPolicy, namesFlaw, type Policy, policyFlaw, type Tier } from '@venire/protocol';
import { type KeyPath, type Problem, suggestion } from './explain.ts';
import { GATEWAY, type GatewayConfig } from './gateway.ts';
import type { HostConfig } from './host.ts';
import type { RawConfig } from './schema.ts';
import type { Judging } from './stored/node-settings.ts';
import { criticalAgents, type Edge, influenceOf } from './topology.ts';

/** The agent that stands in for any name, in a cluster with none configured. */
export const DEFAULT_AGENT = 'agent';

const DEFAULT_JUDGES = judgeChainSchema.parse({ use: 'rules' });
const DEFAULT_CONCURRENCY = 32;
/** What a user's own judge is given, since it states no time-out of its own. */
const MODULE_JUDGE_MS = 20_000;

export interface AuditorConfig {
  name: string;
  judges: { sentry: JudgeConfig[]; pool: JudgeConfig[]; concurrency: number };
}

export type AgentConfig = RawConfig['agents'][string] & { name: string; tier: Tier };

export interface Config {
  auditors: AuditorConfig[];
  /** Each with the tier that was written, or else the one that its influence earns. */
  agents: AgentConfig[];
  edges: Edge[];
  policy: Policy;
  /** What any rule judge in the file forbids. It binds every auditor at both stages. */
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

export function resolveConfig(written: RawConfig, baseDir: string): Config {
  const auditors = written.auditors.map(({ name, judges: own }, index) => {
    const judges = { ...written.judges, ...own };
    const sentry = judges.sentry ?? DEFAULT_JUDGES;
    // A pool that checked less than its sentries would overturn their every dissent.
    const pool = judges.pool ?? sentry;
    const concurrency = judges.concurrency ?? DEFAULT_CONCURRENCY;
    return { name: auditorName({ name }, index), judges: { sentry, pool, concurrency } };
  });
  const { edges, firstPort, gateway, monitor, keepBodies, drain, addresses, peers } = written;
  const host = { monitor, keepBodies, drain, addresses, peers };
  const { retries, inspector } = written.policy;
  const critical = criticalAgents(influenceOf(Object.keys(written.agents), edges), written.critical);
  const agents = Object.entries(written.agents).map(([name, agent]) => ({
    ...agent,
    name,
    tier: agent.tier ?? (critical.has(name) ? 'sentry' : 'direct'),
  }));
  const policy = policyOf(written, auditors);
  const forbid = forbiddenIn(written);
  return { auditors, agents, edges, policy, forbid, retries, inspector, gateway, baseDir, firstPort, host };
}

/** Nothing for a peer that is not one of the configuration's auditors. */
export function judgingOf({ auditors, agents, baseDir, forbid }: Config, peer: string): Judging | undefined {
  const auditor = auditors.find(({ name }) => name === peer);
  const terms = agents.map(({ name, criteria, allowedTools }) => [name, { criteria, allowedTools }]);
  return auditor && { ...auditor.judges, baseDir, forbid, agents: Object.fromEntries(terms) };
}

export const forbiddenIn = (written: RawConfig): string[] =>
  forbiddenBy(
    [written, ...written.auditors].flatMap(({ judges: { sentry = [], pool = [] } }) => [...sentry, ...pool]),
  );

function policyOf(written: RawConfig, auditors: AuditorConfig[]): Policy {
  const defaults = defaultPolicy(auditors.length);
  const { spotChecks, timeouts, retries, inspector, ...rest } = written.policy;
  const slowest = (stage: 'sentry' | 'pool'): number =>
    Math.max(
      ...auditors.map(({ judges }) => judges[stage].reduce((sum, judge) => sum + allowanceMs(judge), 0)),
    );
  return {
    ...defaults,
    ...rest,
    // A pool that survives nothing has to be asked for.
    faults: written.faults ?? Math.max(1, defaults.faults),
    sentries: written.sentries ?? defaults.sentries,
    passes: written.passes ?? defaults.passes,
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

function allowanceMs(judge: JudgeConfig): number {
  if (judge.use === 'llm') return judge.timeoutMs;
  return judge.use === 'module' ? MODULE_JUDGE_MS : 0;
}

export function configProblems({ auditors, agents, policy, gateway }: Config): Problem[] {
  const names = [...auditors, ...agents].map(({ name }) => name);
  const flaw = namesFlaw(gateway ? [...names, GATEWAY] : names) ?? policyFlaw(auditors.length, policy);
  if (flaw) return [{ path: [], message: flaw }];
  if (gateway && policy.onReject === 'correct') {
    const message = '"correct" needs a declared workflow. With a gateway, choose "block" or "retry".';
    return [{ path: ['policy', 'onReject'], message }];
  }
  if (gateway?.upstream && policy.attestedEvidence) {
    const message = 'a conversation carries no receipts, so the gateway would have every output rejected.';
    return [{ path: ['policy', 'attestedEvidence'], message }];
  }
  return [];
}
