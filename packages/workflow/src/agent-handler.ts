/** The function that produces an agent's output, and what it is given. */
import type { Output, ProposalId, ToolCall } from '@venire/protocol';
import type { ToolSpec } from './tools.ts';
import type { Feedback } from './transport.ts';

export interface Tokens {
  input: number;
  output: number;
}

/** A delivery, or one of the actor's own outputs. */
export interface Message {
  /** For a correction, the agent whose output it replaces. */
  from: string;
  text: string;
  proposal: ProposalId;
}

interface ToolUse extends ToolCall {
  /** As the handler saw it. */
  result: string;
}

export interface Rejection {
  output: Output;
  feedback: Feedback;
}

/** One attempt at one step. */
export interface Turn {
  run: string;
  agent: string;
  step: string;
  /** It counts from 1. */
  attempt: number;
  to: string[];
  task: string;
  /** What the run's caller asks of this turn. The judges do not see it. */
  instruction?: string;
  /** What the actor read and produced before this turn, oldest first. */
  history: Message[];
  /** What it reads now. */
  inputs: Message[];
  /** The attempts at this step that were rejected. The judges do not see them. */
  rejections: Rejection[];
  /** Set when an inspector is to rewrite this agent's output, which is the last of `rejections`. */
  correcting?: string;
  tools: ToolSpec[];
  /** The calls so far. It starts with those of earlier attempts that had side effects, which are not made twice. */
  used: ToolUse[];
  signal?: AbortSignal;
  /** If a call with side effects is not committed, it rejects with `Stopped` and the whole attempt is stopped. */
  use(tool: string, input: string): Promise<string>;
  /** Puts one model call in the trace. A hook that asks a model names itself in `by`. */
  spend(tokens: Tokens | undefined, by?: string): void;
}

/** A program is a handler as it is. `modelHandler` makes one from a model. */
export type AgentHandler = (turn: Turn) => string | Promise<string>;
