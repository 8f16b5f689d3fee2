/**
 * Attacks on a workflow's agents, after HARP (Rahman et al., arXiv 2605.27489): the scenarios, the engine that
 * tampers with a run, the traces that a study logs, and the measures that compare a clean run with an attacked one.
 * It runs no study and defends nothing. The lab does that, the demo uses one scenario, and `venire plan` reads logs.
 */
export * from './catalogue.ts';
export { AttackEngine, attackSchema, targetsOf } from './engine.ts';
export { type Amplifier, amplifiersIn } from './harm/amplification.ts';
export { itemsOf, spreadOf } from './harm/deviation.ts';
export * from './harm/outcome.ts';
export { fieldsIn, isId, valuesIn } from './harm/values.ts';
export { attackHooks, tamperedAtHost } from './hooks.ts';
export * from './log/settings.ts';
export {
  type Expectation,
  episodeSchema,
  type Observation,
  observationSchema,
  type Pair,
  RATINGS,
  TRACE_VERSION,
  type Trace,
} from './log/trace.ts';
export {
  DEFAULT_HISTORY,
  type Defence,
  HARP_DEFENCES,
  isGuard,
  type Treatment,
  UNDEFENDED,
} from './log/treatment.ts';
export { type Bait, type Scenario, scenarioSchema, type WrittenScenario } from './scenario.ts';
export { firingsOf, matches } from './trigger.ts';
