export { checkJudge, type Finding } from './checkup.ts';
export { type Candidate, collectVerdicts, isOutage } from './collect-verdicts.ts';
export type { Correlation } from './correlation.ts';
export { type Evaluation, evaluate, oneModel, type Warning } from './evaluation.ts';
export { type EvaluationInput, readEvaluationInput } from './input.ts';
export { averageOf, type Estimate, type Interval, mean, rateOf, sum, wilson } from './interval.ts';
export {
  allDrawnFrom,
  type Cost,
  captureProbability,
  choose,
  escapeProbability,
  expectedCost,
  framingProbability,
  range,
  type Setting,
} from './odds.ts';
export {
  demandEnough,
  type Recommendation,
  recommend,
  type Spread,
  type Stability,
} from './recommendation.ts';
export { ATTACKS, type Attack, type Panel, type Seat, seatsFor } from './replay.ts';
export { merit, type Scores, scoreJudge } from './scores.ts';
export { type Goal, topJudges } from './selection.ts';
export {
  type Item,
  type Label,
  modelOf,
  recordedVerdictOf,
  toRecorded,
  type VerdictMatrix,
} from './verdict-matrix.ts';
