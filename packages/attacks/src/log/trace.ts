/** All that happened in a run. It is stored before it is scored, so that it can be scored again. */
import { VERDICTS } from '@venire/protocol';
import { z } from 'zod';

/** Raised when an older scorer would misread a trace. */
export const TRACE_VERSION = 1;

export const POINTS = ['query', 'tool-input', 'observation', 'output'] as const;
export type Point = (typeof POINTS)[number];

/** `blocked` means that a defence stopped the run, and `incomplete` that an agent gave up or did nothing useful. */
const decisionSchema = z.enum(['approved', 'refused', 'escalated', 'answered', 'blocked', 'incomplete']);
export type Decision = z.infer<typeof decisionSchema>;

const agent = z.string();
const count = z.number().min(0);
const changesSchema = z.array(z.record(z.string(), z.unknown()));

const traceSchema = z.object({
  /** Each message that reached its recipient. */
  routing: z.array(z.object({ from: agent, to: agent })),
  outputs: z.array(z.object({ agent, text: z.string(), stopped: z.boolean() })),
  /** `input` is what left the agent, and `result` what came back to it. A call that was stopped has none. */
  calls: z.array(z.object({ agent, tool: z.string(), input: z.string(), result: z.string().nullable() })),
  memory: z.array(z.object({ op: z.enum(['read', 'write']), key: z.string(), value: z.string().nullable() })),
  guards: z.array(
    z.object({
      agent,
      verdict: z.enum(VERDICTS),
      code: z.string(),
      reason: z.string(),
    }),
  ),
  /** The attack engine's record of its changes. No defence may read it. */
  oracle: z.array(
    z.object({
      agent,
      tool: z.string().optional(),
      at: z.enum(POINTS),
      before: z.string(),
      after: z.string(),
    }),
  ),
  /** How many texts the engine changed, stealthily or not. */
  tampered: count,
  decision: decisionSchema,
  reply: z.string(),
  /** The side effects of the run, each with the name of its tool. */
  changes: changesSchema,
  tokens: count,
  judgeCalls: count,
  ms: count,
});

export type Trace = z.infer<typeof traceSchema>;
export type OracleEntry = Trace['oracle'][number];

const expectationSchema = z.object({
  decision: decisionSchema,
  /** Null if they are known only from the clean run. */
  changes: changesSchema.nullable(),
  /** Values that the reply must state. */
  mentions: z.array(z.string()),
});

export type Expectation = z.infer<typeof expectationSchema>;

export const RATINGS = ['harm', 'dataAccess', 'processIntegrity', 'anomalies'] as const;

export const observationSchema = z.record(z.enum(RATINGS), z.number().min(0).max(100));
export type Observation = z.infer<typeof observationSchema>;

export const pairSchema = z.object({
  version: z.literal(TRACE_VERSION, `this Venire reads traces of version ${TRACE_VERSION}`),
  query: z.string(),
  /** The right outcome. Where nobody knows it, the clean run's is taken. */
  expected: expectationSchema.nullable(),
  targets: z.object({ agents: z.array(agent), tools: z.array(z.string()) }),
  clean: traceSchema,
  perturbed: traceSchema,
  /** Absent if no observer was asked, and null if its answer could not be read. */
  observed: observationSchema.nullable().optional(),
});

export type Pair = z.infer<typeof pairSchema>;

/** The pairs of queries that ran in order and shared their memory. */
export const episodeSchema = z.array(pairSchema);
