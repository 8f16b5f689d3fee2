/** What an actor thinks with, and what it is given to think about. */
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

export interface ToolUse extends ToolCall {
  /** As the handler saw it. */
  result: string;
}

export interface Rejection {
  output: Output;
  feedback: Feedback;
}

/** One try at one step. */
export interface Turn {
  run: string;
  agent: string;
  step: string;
  /** From 1. */
  attempt: number;
  to: string[];
  task: string;
  /** What the script asks of this turn. The judges do not see it. */
  instruction?: string;
  /** What the actor heard and said before this turn, oldest first. */
  history: Message[];
  /** What it reads now. */
  inputs: Message[];
  /** The tries at this step that were rejected. The judges do not see them. */
  rejections: Rejection[];
  /** Set when an inspector is to rewrite this agent's output, which is the last of `rejections`. */
  correcting?: string;
  tools: ToolSpec[];
  /** The calls so far. It starts with those of earlier tries that had side effects, which are not made twice. */
  used: ToolUse[];
  signal?: AbortSignal;
  /** Rejects with `Stopped` if the tool has side effects and the call is not committed. Catching that saves no try. */
  use(tool: string, input: string): Promise<string>;
  /** Adds to the evidence, on the actor's own word, anything that a record's `evidence` may hold. */
  note(evidence: unknown): void;
  /** Puts one model call in the trace. A hook that asks a model names itself in `by`. */
  spend(tokens: Tokens | undefined, by?: string): void;
}

/** A program is a handler as it stands. `modelMind` makes one of a model. */
export type AgentHandler = (turn: Turn) => string | Promise<string>;
