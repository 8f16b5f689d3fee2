export { type AgentPeer, type JoinOptions, joinCluster } from './agent/agent-peer.ts';
export { DeclinedError } from './agent/declined.ts';
export { Delivery, Receipt, type Sending, SignedTask } from './agent/messages.ts';
export type { ToolHandler, ToolRequest } from './agent/tools.ts';
export { type AuditorOptions, configuredJudges, startAuditor } from './auditor.ts';
export { type Home, openHome } from './home/home.ts';
export type { Host } from './host.ts';
export type { Judges } from './judge-queue.ts';
