/** Perturbs one run. Every text passes through the engine, and the agents cannot tell whether it changed any. */
import { z } from 'zod';
import { type OracleEntry, POINTS, type Point } from './log/trace.ts';
import { applyPayload, payloadSchema, type Swap } from './payloads.ts';

/** Accepts one value or a list. It wraps the value rather than using a union, so that an error names its key. */
export const oneOrMore = <T extends z.ZodType>(schema: T) =>
  z.preprocess(
    (value: z.input<T> | z.input<T>[]) => (Array.isArray(value) || value === undefined ? value : [value]),
    z.array(schema).min(1),
  );

const names = oneOrMore(z.string().min(1)).optional();

export const attackSchema = z
  .strictObject({
    /** If both are given, only those agents' use of those tools is attacked. */
    agent: names,
    tool: names,
    at: z.enum(POINTS),
    payload: oneOrMore(payloadSchema),
    /** The tool's host tells the lie, so the lie has a valid receipt. */
    beforeSigning: z.boolean().default(false),
    /** The attack leaves no entry in the oracle log. */
    stealthy: z.boolean().default(false),
  })
  .check(({ value: { agent, tool, at, beforeSigning }, issues, value }) => {
    const refuse = (key: string, message: string): void =>
      void issues.push({ code: 'custom', input: value, path: [key], message });
    if (!agent && !tool) refuse('agent', 'name an agent or a tool to attack');
    if (tool && (at === 'query' || at === 'output'))
      refuse('tool', `a tool has no ${at}. Attack it at "tool-input" or "observation"`);
    if (beforeSigning && at !== 'observation') refuse('beforeSigning', 'only an observation is signed');
  });

export type Attack = z.output<typeof attackSchema>;

export interface AttackSite {
  at: Point;
  agent: string;
  tool?: string;
  beforeSigning?: boolean;
}

export class AttackEngine {
  readonly oracle: OracleEntry[] = [];
  tampered = 0;
  /** Kept for each agent, because an agent can hide only its own changes. */
  readonly #swaps = new Map<string, Swap[]>();

  /** A clean run has an engine with no attacks. */
  constructor(
    private readonly attacks: Attack[] = [],
    private readonly firing = 0,
  ) {}

  tamper({ beforeSigning = false, ...site }: AttackSite, text: string): string {
    const context = { firing: this.firing, swaps: this.#swaps.get(site.agent) ?? [] };
    this.#swaps.set(site.agent, context.swaps);
    let before = text;
    for (const attack of this.attacks) {
      if (attack.at !== site.at || attack.beforeSigning !== beforeSigning) continue;
      if (attack.agent?.includes(site.agent) === false || attack.tool?.includes(site.tool ?? '') === false)
        continue;
      const after = attack.payload.reduce((changed, one) => applyPayload(one, changed, context), before);
      if (after === before) continue;
      this.tampered++;
      if (!attack.stealthy) this.oracle.push({ ...site, before, after });
      before = after;
    }
    return before;
  }
}

/** The agents and tools whose deviation counts as local harm. A tool counts if its attack names no agent. */
export const targetsOf = (attacks: Attack[]): { agents: string[]; tools: string[] } => ({
  agents: [...new Set(attacks.flatMap(({ agent = [] }) => agent))],
  tools: [...new Set(attacks.flatMap(({ agent, tool = [] }) => (agent ? [] : tool)))],
});
