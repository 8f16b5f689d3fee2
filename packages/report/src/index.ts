/**
 * Run logs, and the HTML report that is drawn from them. It writes and reads the log's format, computes bootstrap
 * intervals, and turns a `Chapter` into charts and a page. It knows no experiment: the caller passes in the chapters.
 * Every text from a log is escaped, and a report needs no script and no other file.
 */
export * from './bootstrap.ts';
export type { Cell, Chapter, Chart, Comparison, Exhibit, Origin } from './chapter.ts';
export { ballotChart } from './charts/ballots.ts';
export { keyAt } from './charts/canvas.ts';
export { curveChart } from './charts/curves.ts';
export { dotChart } from './charts/dots.ts';
export { frontierChart, isDominated } from './charts/frontier.ts';
export { checkReportPath } from './file.ts';
export { groupBy } from './group-by.ts';
export { type Measure, measure, rate, type Unit, WILSON } from './measure.ts';
export * from './origins.ts';
export { toCsv } from './run-log/csv.ts';
export type { Fields } from './run-log/format.ts';
export * from './run-log/reader.ts';
export * from './run-log/study.ts';
export { RunLogWriter } from './run-log/writer.ts';
export { type Chapters, writeReport } from './write-report.ts';
