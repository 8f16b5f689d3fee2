export { Random } from './random.ts';
export * from './world/cast.ts';
export type { Clock } from './world/clock.ts';
export * from './world/conditions.ts';
export { MemoryLedger } from './world/memory-ledger.ts';
export type { Peer } from './world/peer.ts';
export { standInSuite } from './world/stand-in-suite.ts';
export * from './world/world.ts';
