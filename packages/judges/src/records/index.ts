export { type ClaimInput, toClaim } from './claim.ts';
export { type JsonEntry, type ReadOptions, readJsonValues, type Unreadable } from './json-values.ts';
export { type AuditRecord, type RecordEntry, readRecords } from './records.ts';
export { decodeText } from './text.ts';
