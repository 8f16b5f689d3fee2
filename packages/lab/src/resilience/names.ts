/** What the command line can name. It imports nothing, so that `--help` stays quick. */

export const SYSTEM_NAMES = [
  'single',
  'metagpt',
  'self-collab',
  'camel',
  'spp',
  'complete',
  'mad',
  'agentverse',
  'star',
] as const;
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
export const REMEDIES = ['retry', 'correct', 'block'] as const;

export type SystemName = (typeof SYSTEM_NAMES)[number];
export type Fault = (typeof FAULTS)[number];
export type ErrorType = (typeof ERROR_TYPES)[number];
export type Injector = (typeof INJECTORS)[number];
export type Defence = (typeof DEFENCES)[number];
/** What follows when the pool rejects a message. */
export type Remedy = (typeof REMEDIES)[number];

/** The paper's defaults. A compromised inspector always injects at these. */
export const USUAL_INJECTION = { pm: 1, pe: 0.2, errors: 'semantic' as ErrorType };
