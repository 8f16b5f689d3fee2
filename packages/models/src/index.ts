export { CallCache } from './cache.ts';
export type { ChatMessage, ChatRequest, Completion } from './chat.ts';
export { createModelClient, type ModelClient } from './client.ts';
export * from './endpoint.ts';
export { ModelFailure, OVERFLOW } from './failure.ts';
export * from './json-reply.ts';
export { BudgetSpent, type Call, Meter, metered } from './meter.ts';
export { tokensOf, type Usage, usageSchema } from './usage.ts';
