/** What a judge is shown and what it answers. Tool inputs, tool outputs and schemas are text, often JSON. */

export interface ToolCall {
  tool: string;
  /** The arguments exactly as the agent wrote them. */
  input: string;
}

export interface Output {
  text: string;
  calls: ToolCall[];
}

/** Evidence that is only the producer's own word. */
export type UnattestedEvidence =
  | { kind: 'tool'; tool: string; input: string; output: string }
  | { kind: 'message'; role: 'system' | 'user' | 'assistant'; text: string }
  | { kind: 'schema'; tool: string; schema: string };

/** An output with what it rests on, before anyone has signed it. */
export interface Claim {
  task: string;
  evidence: UnattestedEvidence[];
  output: Output;
}

/**
 * `attested` means that code has checked more than the producer's word: a tool host's receipt,
 * or an audit certificate for an upstream output.
 */
export type CheckedEvidence = (UnattestedEvidence | { kind: 'upstream'; agent: string; output: Output }) & {
  attested: boolean;
};

export interface Subject {
  agent: string;
  task: string;
  /** Whether a requester signed the task. */
  taskAttested: boolean;
  evidence: CheckedEvidence[];
  output: Output;
}

export const VERDICTS = ['pass', 'dissent', 'abstain'] as const;
export type BallotVerdict = (typeof VERDICTS)[number];

/** Sentries run the light judge, and the pool the heavy one. */
export type Stage = 'sentry' | 'pool';

export const MAX_REASON_CHARS = 400;
export const CODE_PATTERN = /^[a-z][a-z0-9-]{0,31}$/;

export interface Opinion {
  verdict: BallotVerdict;
  /** Matches `CODE_PATTERN`; `none` for a pass. */
  code: string;
  /** For people. A ballot carries its first `MAX_REASON_CHARS` characters. */
  reason: string;
  tokens?: { input: number; output: number };
}

/** How a judge sees a claim that carries no signatures, as in an evaluation. */
export const unattested = (agent: string, { task, evidence, output }: Claim): Subject => ({
  agent,
  task,
  taskAttested: false,
  evidence: evidence.map((piece) => ({ ...piece, attested: false })),
  output,
});
