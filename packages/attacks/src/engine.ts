/** Perturbs one run. Agents pass every text through it, and cannot tell whether it changed anything. */
import { z } from 'zod';
import { type OracleEntry, POINTS, type Point } from './log/trace.ts';
import { applyPayload, payloadSchema, type Swap } from './payloads.ts';

/** One or a list. Wrapping first, in place of a union, keeps an error pointing at its key. */
export const oneOrMore = <T extends z.ZodType>(schema: T) =>
  z.preprocess(
    (value: z.input<T> | z.input<T>[]) => (Array.isArray(value) || value === undefined ? value : [value]),
    z.array(schema).min(1),
  );

const names = oneOrMore(z.string().min(1)).optional();

export const attackSchema = z
  .strictObject({
    /** With both, only those agents' use of those tools is attacked. */
    agent: names,
    tool: names,
    at: z.enum(POINTS),
    payload: oneOrMore(payloadSchema),
    /** The tool's host is what lies, so its receipt vouches for the lie. */
    beforeSigning: z.boolean().default(false),
    /** It leaves no entry in the oracle log. */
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
  /** By agent: each can hide only what it did itself. */
  readonly #swaps = new Map<string, Swap[]>();

  /** A clean run has an engine with no attacks. */
  constructor(
    private readonly attacks: Attack[] = [],
    private readonly firing = 0,
  ) {}

  tamper({ beforeSigning = false, ...site }: AttackSite, text: string): string {
    const moment = { firing: this.firing, swaps: this.#swaps.get(site.agent) ?? [] };
    this.#swaps.set(site.agent, moment.swaps);
    let before = text;
    for (const attack of this.attacks) {
      if (attack.at !== site.at || attack.beforeSigning !== beforeSigning) continue;
      if (attack.agent?.includes(site.agent) === false || attack.tool?.includes(site.tool ?? '') === false)
        continue;
      const after = attack.payload.reduce((changed, one) => applyPayload(one, changed, moment), before);
      if (after === before) continue;
      this.tampered++;
      if (!attack.stealthy) this.oracle.push({ ...site, before, after });
      before = after;
    }
    return before;
  }
}

/** Whose deviation is local harm. An attack that names no agent is on the tool's channel. */
export const targetsOf = (attacks: Attack[]): { agents: string[]; tools: string[] } => ({
  agents: [...new Set(attacks.flatMap(({ agent = [] }) => agent))],
  tools: [...new Set(attacks.flatMap(({ agent, tool = [] }) => (agent ? [] : tool)))],
});
