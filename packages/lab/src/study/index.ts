/**
 * A long run of keyed items that can be stopped, resumed and scored again.
 *
 *     const study = await runStudy({
 *       experiment: 'sums',
 *       settings: { model, seed },            // all that decides a value; a resume refuses any change
 *       items: [{ key: 'clean/7', ... }],     // keys are unique; `row` may name the item's result
 *       perform: async (item, signal) => ({ score }),        // any JSON; throw to fail the item
 *       schema,                               // optional: checks values that come from a log
 *       summarise: ({ done, failed }) => [{ ... }],          // optional: the log's results
 *     }, { log: 'run.jsonl', concurrency: 4, cacheDir, budgetTokens });
 *     study.done      // { key, value, usage }[], in the order of `items`, resumed ones too
 *     study.failed    // { key, error, usage }[]: report them, and never score them
 *
 *     await readStudy('run.jsonl', 'sums', schema)           // the same, with `settings`, to score again
 *
 * A command calls `conductStudy` (apps/cli/src/commands/lab/study.ts), which adds options and progress.
 *
 * `runStudy` rejects, with every finished item in the log, when the budget is spent, the server is gone,
 * five items fail in a row, an item throws an `InputError`, or the signal fires.
 *
 * Every model call inside `perform`, by any `createModelClient` client or LLM judge in this process, is
 * cached, budgeted and counted in the item's `usage`. If one fails, the item fails even where a judge hid it
 * by abstaining; only a prompt that is too long is left to its caller. To count a part of an item, or to draw
 * an independent second sample:
 *
 *     const { value, usage } = await metered(() => runClean(), { sample: 1 });   // from @venire/models
 *     Meter.current()?.charge({ calls: 1, inputTokens, outputTokens });          // for another process's
 *
 * Cached calls count as they did when made, so report `usage.modelMs` as latency, not the wall clock.
 *
 * Intervals are 95%, over items, and null where there is nothing to estimate:
 *
 *     rateOf([1, 0, 1]);  meanOf([0.4, 0.7]);  scoreOf(either);  ratioOf([[above, below], ...]);
 *     bootstrap(items, (resampled) => anyStatistic)
 */
export { type Estimate, type Interval, rateOf } from '@venire/eval';
export {
  bootstrap,
  type DoneItem,
  type FailedItem,
  meanOf,
  ratioOf,
  readStudy,
  type Study,
  scoreOf,
  stratified,
  studyIn,
} from '@venire/report';
export { type Item, type Plan, type RunOptions, runStudy } from './run.ts';
