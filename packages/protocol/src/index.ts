export * from './bytes.ts';
export * from './errors.ts';
export * from './quorum.ts';
export * from './subject.ts';
