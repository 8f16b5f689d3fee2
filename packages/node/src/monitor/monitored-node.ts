import type { Node } from '../node.ts';

/** What the log, the metrics and the spans may read of a peer. */
export type MonitoredNode = Pick<
  Node,
  'home' | 'ledger' | 'running' | 'stopped' | 'reachable' | 'backlog' | 'dropped' | 'on'
>;
