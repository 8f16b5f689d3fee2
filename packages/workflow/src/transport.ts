import type { Delivery, Receipt, Sending, SignedTask, ToolRequest } from '@venire/node';
import type { ProposalId, Verdict } from '@venire/protocol';

/** The codes and reasons that f + 1 auditors agree on. Nothing else of a verdict may enter a prompt. */
export interface Feedback {
  codes: string[];
  reasons: string[];
}

/** What an actor needs of its peer. `AgentPeer` is one, and says what each member does. */
export interface Transport {
  readonly name: string;
  send(sending: Sending): Promise<Verdict>;
  inbox(options: { tainted: true }): AsyncIterable<Delivery>;
  call(host: string, request: Omit<ToolRequest, 'caller'>): Promise<Receipt>;
  request(task: string, run?: string): SignedTask;
  feedback(verdict: Verdict): Feedback;
  on(event: 'revoked' | 'tainted', listener: (proposal: ProposalId) => void): unknown;
}
