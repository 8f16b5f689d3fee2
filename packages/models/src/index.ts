export { CallCache } from './cache.ts';
export type { ChatMessage, ChatRequest, Completion } from './chat.ts';
export { createModelClient, type ModelClient } from './client.ts';
export { type Endpoint, type Environment, endpointSchema } from './endpoint.ts';
export { type FailureKind, ModelFailure } from './failure.ts';
export { BudgetSpent, Meter, type MeterOptions, metered } from './meter.ts';
export { estimateTokens, tokensOf, totalUsage, type Usage } from './usage.ts';
