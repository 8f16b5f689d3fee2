export { CATALOGUE, DEFAULT_SCENARIOS, PROBES, WORKED_TRACE } from './catalogue.ts';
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
  type GuardEvent,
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
