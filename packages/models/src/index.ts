export type { ChatMessage, ChatRequest, Completion } from './chat.ts';
export { createModelClient, type ModelClient } from './client.ts';
export { type Endpoint, type Environment, endpointSchema } from './endpoint.ts';
export { type FailureKind, ModelFailure } from './failure.ts';
