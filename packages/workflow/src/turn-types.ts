/** What an actor is told, and what it answers. */
import type { SignedTask } from '@venire/node';
import type { Policy, ProposalId, Tier, ToolCall } from '@venire/protocol';
import type { AgentHandler, Rejection, Turn } from './agent-handler.ts';
import type { Step, Stopped } from './attempt.ts';
import type { Hooks } from './hooks.ts';
import type { ToolSpec } from './tools.ts';
import type { TraceEvent } from './trace.ts';

export interface Role {
  handler: AgentHandler;
  tools?: ToolSpec[];
  /** Shown to the judges with each output, on the actor's own word. Its prompt may be one. */
  evidence?: unknown[];
  /** Starts each turn with no history, and so cites only what it reads then. */
  forgetful?: boolean;
}

/** What follows a rejection. A cluster's `Config` is one. */
export interface RejectionRules {
  policy: Pick<Policy, 'onReject' | 'attestedEvidence'>;
  retries: number;
  inspector?: string;
}

/** What the actors of one run share. */
export interface RunContext {
  run: string;
  task: string | SignedTask;
  rules: RejectionRules;
  hooks?: Hooks;
  signal?: AbortSignal;
  record(event: TraceEvent): void;
  /** What is revoked or rests on that. No peer can say: its ledger loses the thread at a `direct` output. */
  spoilt(): ProposalId[] | Promise<ProposalId[]>;
  /** Takes a rejected output to the inspector. */
  refer(referral: CorrectionRequest): Promise<TurnResult>;
}

/** What is asked of one turn. `handler` and `task` stand in for the usual ones, and `evidence` adds to the role's. */
export interface TurnRequest extends Partial<Pick<Role, 'handler' | 'evidence'>> {
  /** With none, the output is audited and delivered to nobody. */
  to?: string[];
  /** The messages to wait for and read, in this order. */
  read?: ProposalId[];
  task?: string | SignedTask;
  instruction?: string;
  /** It can only be raised. */
  tier?: Tier;
}

export type TurnResult = { agent: string; step: string } & (
  | {
      state: 'committed';
      text: string;
      proposal: ProposalId;
      /** The agent itself, or the inspector. */
      by: string;
    }
  | { state: Stopped['state']; reason: string; text?: never; proposal?: never }
);

export type StepInput = Pick<Turn, 'step' | 'to' | 'instruction' | 'history' | 'inputs'>;

/** A rejected output, with all that it rested on. */
export interface CorrectionRequest extends StepInput, Pick<Step, 'task' | 'testimony' | 'cited'> {
  author: string;
  rejection: Rejection;
  /** The author's calls without side effects. A receipt counts only for its caller, so the inspector repeats them. */
  lookups: (ToolCall & { host: string })[];
}
