/** All that the gateway asks of an agent. Requests and answers are JSON, since the agent may be in another process. */
import {
  assert,
  type Claim,
  encodeOpening,
  fromHex,
  parseBody,
  type Roster,
  type State,
  type Tier,
  type Verdict,
} from '@venire/protocol';
import type { HistoryRow } from '@venire/verify';
import type { AgentPeer } from '../agent/agent-peer.ts';
import { draftOfClaim } from '../agent/messages.ts';
import { latestOfStep } from '../ledger/queries.ts';
import { exportRow, historyRow } from '../ledger/reports.ts';
import type { Node } from '../node.ts';

export interface Attempt {
  signal?: AbortSignal;
  /** An earlier holder of the agent was given this request, and did not answer. */
  isRetry: boolean;
}

export interface Audited {
  verdict: Verdict;
  /** The ledger's state, since the pool may have revoked a commit already. */
  state: State;
  certificates: string[];
  feedback: ReturnType<AgentPeer['feedback']>;
}

type StoredVerdict = HistoryRow & { id: string; opening?: string };

interface Signatures {
  topology: [request: null, answer: Pick<Roster['spec'], 'agents' | 'edges'>];
  preflight: [request: Claim, answer: unknown];
  /** The salt is in hex. A retry finds the earlier attempt's proposal by it. */
  audit: [request: { claim: Claim; run: string; step: string; tier: Tier; salt: string }, answer: Audited];
  /** The agent's own output with the first of these proposal ids or steps that is known. */
  findVerdict: [request: string[], answer: StoredVerdict | undefined];
}

export type Operation = keyof Signatures;
export type RequestOf<Name extends Operation> = Signatures[Name][0];
export type AnswerOf<Name extends Operation> = Signatures[Name][1];

export const OPERATIONS: {
  [Name in Operation]: (
    agent: AgentPeer,
    request: RequestOf<Name>,
    attempt: Attempt,
  ) => Promise<AnswerOf<Name>>;
} = {
  topology: async ({ roster: { spec } }) => ({ agents: spec.agents, edges: spec.edges }),

  preflight: (agent, claim, { signal }) => agent.preflight(claim, signal),

  async audit(agent, { claim, salt, ...labels }, { signal, isRetry }) {
    const draft = { ...draftOfClaim(agent.roster, claim, labels), salt: fromHex(salt) };
    const verdict = await (isRetry ? agent.steps.resume(draft, signal) : agent.steps.send(draft, signal));
    const stored = agent.node.ledgers.find(verdict.proposal);
    assert(stored, 'a verdict is stored before it is given');
    const { state, certificates } = exportRow(stored.ledger, stored.row);
    return { verdict, state, certificates, feedback: agent.feedback(verdict) };
  },

  async findVerdict(agent, ids, { signal }) {
    const find = (): Found | undefined => ids.map((id) => lookUp(agent.node, id)).find(Boolean);
    const found = find();
    if (!found?.isRevocable) return found?.verdict;
    // It may have been revoked while the agent was down or cut off. Other verdicts are served even in an outage.
    await agent.current(signal);
    return find()?.verdict;
  },
};

type Found = { verdict: StoredVerdict; isRevocable: boolean };

function lookUp({ home, ledgers }: Pick<Node, 'home' | 'ledgers'>, id: string): Found | undefined {
  for (const epoch of ledgers.epochs.toReversed()) {
    const ledger = ledgers.at(epoch);
    const self = home.chain.at(epoch).named(home.name)?.index ?? -1;
    const row = ledger.proposal(id) ?? latestOfStep(ledger, id, self);
    if (row?.parties[0] !== self) continue;
    const { step } = home.chain.verifier(epoch).statement(row.header, 'header');
    // With the opening of a blocked output, its client could test guesses at it.
    const body = row.state === 'committed' ? ledger.body(row.id) : undefined;
    const opening = body && encodeOpening(parseBody(body).opening);
    return {
      verdict: { id: step, ...historyRow(ledger, row, epoch, epoch < home.roster.spec.epoch), opening },
      isRevocable: row.state === 'committed' && row.number !== null && row.outcome === null,
    };
  }
  return undefined;
}
