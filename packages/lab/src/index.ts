export { type ArenaOptions, arenaOpener } from './collusion/arenas/open.ts';
export { scriptedOpinion } from './collusion/arenas/scripted-judge.ts';
export { runExperiment } from './collusion/experiment.ts';
export { isWeak, LOTTERIES } from './collusion/lotteries.ts';
export * from './collusion/notes.ts';
export type { JudgePanelMaker } from './collusion/panels/judge-panel.ts';
export { noisyPanel } from './collusion/panels/noisy.ts';
export { replayedPanel } from './collusion/panels/replayed.ts';
export type { CollusionFigure, CollusionResult } from './collusion/result.ts';
export { type CollusionSweep, settingsOf } from './collusion/setting.ts';
export { conspire } from './compromised/conspiracy.ts';
export { startCastMember } from './demo/cast.ts';
export { type Audience, type DemoRun, Production, saidIn } from './demo/demo-run.ts';
export { COLLUDERS } from './demo/script.ts';
export { dollars, wordingOf } from './finance/orders.ts';
export { SPECIALISTS } from './finance/workflow.ts';
export type { Asked } from './harp/ask.ts';
export { DEFAULT_HISTORY, type Defence, HARP_DEFENCES } from './harp/defences/names.ts';
export { type Treatment, treatmentsOf, UNDEFENDED } from './harp/defences/treatment.ts';
export { namer } from './harp/namer.ts';
export * from './harp/report.ts';
export { CATALOGUE, PROBES, TWELVE } from './harp/scenarios/catalogue.ts';
export * from './harp/scenarios/load.ts';
export type { HarpFigure } from './harp/scoring/metrics.ts';
export { type Amplifier, amplifiersIn, subsetsOf } from './harp/scoring/placement.ts';
export { type HarpRow, rowsOf } from './harp/scoring/rows.ts';
export { ALL, type Summary } from './harp/scoring/summary.ts';
export * from './harp/scoring/weights.ts';
export { EXPERIMENT, type HarpSettings } from './harp/settings.ts';
export { harpPlan, withObservation } from './harp/study.ts';
export { episodeSchema, type Pair } from './harp/trace.ts';
export { demandRoomForReport } from './report/file.ts';
export { writeReport } from './report/index.ts';
export { attackLabel, type Cell, guardLabel, isAudited, type Sweep } from './resilience/cells.ts';
export { Pool } from './resilience/defences/pool.ts';
export * from './resilience/dry-run.ts';
export type { Conditions } from './resilience/experiment.ts';
export {
  DEFENCES,
  ERROR_TYPES,
  FAULTS,
  INJECTORS,
  REMEDIES,
  SYSTEM_NAMES,
  USUAL_INJECTION,
} from './resilience/names.ts';
export type { Figure } from './resilience/report/paired.ts';
export type { Harm, ResilienceReport } from './resilience/report/report.ts';
export type { Row } from './resilience/report/rows.ts';
export { structureOf } from './resilience/structure.ts';
export { type Design, planOf, reportOn } from './resilience/study.ts';
export { toCsv } from './run-log/csv.ts';
export { readRunLog } from './run-log/reader.ts';
export { RunLogWriter } from './run-log/writer.ts';
export { SimulationLog } from './simulation/log.ts';
export type { Study } from './study/record.ts';
export { type Item, type Plan, runStudy } from './study/run.ts';
export { type FetchOptions, fetchTask } from './tasks/fetch.ts';
export { loadTask, type TaskOptions } from './tasks/load.ts';
export { DEFAULT_TASKS_DIR, PUBLIC_TASKS, type PublicTask, TASK_NAMES } from './tasks/names.ts';
export { CHRF } from './tasks/sets/problems.ts';
export { SOURCES } from './tasks/sources.ts';
export type { Task } from './tasks/task.ts';
