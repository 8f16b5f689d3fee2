/** What a user can set for the study, and what the heading of its run log records. */
import { z } from 'zod';
import { SYSTEM_NAMES } from './systems/index.ts';

export const FAULTS = ['none', 'transform', 'inject'] as const;
export const ERROR_TYPES = ['semantic', 'syntactic'] as const;
export const INJECTORS = ['mutation', 'model'] as const;
export const DEFENCES = [
  'none',
  'challenger',
  'inspector',
  'both',
  'compromised-inspector',
  'venire',
  'committee',
] as const;
export const ON_REJECT = ['retry', 'correct', 'block'] as const;

export type Fault = (typeof FAULTS)[number];
export type ErrorType = (typeof ERROR_TYPES)[number];
export type Injector = (typeof INJECTORS)[number];
export type Defence = (typeof DEFENCES)[number];

/** These are the paper's defaults. A compromised inspector always uses them. */
export const DEFAULT_INJECTION = { pm: 1, pe: 0.2, errors: 'semantic' as ErrorType };

/** Each combination of these lists is one cell of the study. */
const sweepSchema = z.object({
  system: z.array(z.enum(SYSTEM_NAMES)),
  fault: z.array(z.enum(FAULTS)),
  /** Each entry is a set of roles that are faulty together. */
  faulty: z.array(z.array(z.string())).optional(),
  pm: z.array(z.number()),
  pe: z.array(z.number()),
  errors: z.array(z.enum(ERROR_TYPES)),
  defence: z.array(z.enum(DEFENCES)),
  onReject: z.array(z.enum(ON_REJECT)),
  colluders: z.array(z.int()),
});

/** The settings beyond the sweep are the same in every cell. */
export const settingsSchema = sweepSchema.extend({
  seed: z.int(),
  maxTokens: z.int(),
  maxRounds: z.int().optional(),
  chainOfThought: z.boolean(),
  injector: z.enum(INJECTORS),
  misleading: z.boolean(),
});

/** A report reads only these fields of a log's heading. */
export const loggedSettingsSchema = sweepSchema.extend({
  model: z.string(),
  tasks: z.array(z.object({ name: z.string(), metric: z.string() })),
  injector: z.enum(INJECTORS),
  pool: z.unknown().optional(),
  processes: z.boolean().optional(),
});

export type Sweep = z.infer<typeof sweepSchema>;
export type ResilienceSettings = z.infer<typeof settingsSchema>;
export type LoggedSettings = z.infer<typeof loggedSettingsSchema>;
