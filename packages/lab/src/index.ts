export { LAB_CHAPTERS } from './chapters/index.ts';
export { type ArenaOptions, arenaOpener } from './collusion/arenas/open.ts';
export { scriptedOpinion } from './collusion/arenas/scripted-judge.ts';
export { compromisePeer } from './collusion/compromise-peer.ts';
export { runExperiment } from './collusion/experiment.ts';
export { isWeak, LOTTERIES } from './collusion/lotteries.ts';
export * from './collusion/notes.ts';
export type { JudgePanelMaker } from './collusion/panels/judge-panel.ts';
export { noisyPanel } from './collusion/panels/noisy.ts';
export { replayedPanel } from './collusion/panels/replayed.ts';
export type { CollusionFigure, CollusionResult } from './collusion/result.ts';
export { type CollusionSweep, settingsOf } from './collusion/setting.ts';
export type { ChatModel } from './harp/ask.ts';
export { treatmentsOf } from './harp/defences/treatment.ts';
export * from './harp/load-scenario.ts';
export { treatmentNamer } from './harp/namer.ts';
export { harpPlan, withObservation } from './harp/plan.ts';
export { type HarpReport, harpReportOf } from './harp/report.ts';
export type { HarpFigure } from './harp/scoring/metrics.ts';
export { subsetsOf } from './harp/scoring/placement.ts';
export { type HarpRow, rowsOf } from './harp/scoring/rows.ts';
export { ALL_REGIMES, type HarpSummary } from './harp/scoring/summary.ts';
export * from './harp/scoring/weights.ts';
export { type Cell, defenceLabel, faultLabel, isAudited, type Sweep } from './resilience/cells.ts';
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
export type { GroupLoss, ResilienceReport } from './resilience/report/report.ts';
export type { CellResult } from './resilience/report/rows.ts';
export { structureOf } from './resilience/structure.ts';
export { type Design, planOf, reportOn } from './resilience/study.ts';
export { SimulationLog } from './simulation/log.ts';
export { type Item, type Plan, runStudy } from './study/run.ts';
export { type FetchOptions, fetchTask } from './tasks/fetch.ts';
export { loadTask, type TaskOptions } from './tasks/load.ts';
export { DEFAULT_TASKS_DIR, PUBLIC_TASKS, type PublicTask, TASK_NAMES } from './tasks/names.ts';
export { CHRF } from './tasks/sets/problems.ts';
export { SOURCES } from './tasks/sources.ts';
export type { Task } from './tasks/task.ts';
