export * from './json-file.ts';
export { nameOfFile, type ReadOptions, readJsonValues, type Unreadable, unreadable } from './json-values.ts';
export * from './privacy.ts';
export { decodeText } from './text.ts';
