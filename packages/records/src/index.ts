export { toClaim } from './claim.ts';
export { type Context, readContext, readTools } from './conversation.ts';
export { type RecordEntry, readRecords } from './records.ts';
export * from './shape.ts';
