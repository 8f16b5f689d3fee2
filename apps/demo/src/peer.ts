/** One of the demo's peers, in its own process. Its parent starts each turn, and outputs go from peer to peer. */
import { BANK_HOST, createBankWorkflow, type Transfer, type TurnCall } from '@venire/bank';
import { createModelClient, type Endpoint } from '@venire/models';
import {
  type AgentPeer,
  joinCluster,
  type MemberDir,
  type Node,
  SignedTask,
  startAuditor,
  untilLinked,
} from '@venire/node';
import type { Opinion, Output, Verdict } from '@venire/protocol';
import { hostTools, openChannel, type Role, Run, type TurnResult } from '@venire/workflow';
import { auditedIf, COLLUDERS, compromiseFor } from './script.ts';

const MAX_TOKENS = 1024;

/** What the parent can ask of a peer. An auditor answers only `linked`. */
export interface PeerCalls {
  /** Resolves once the peer has a link to every peer that it needs. */
  linked(): Promise<void>;
  sign(task: { text: string; run: string }): SignedTask;
  turn(call: TurnCall): Promise<TurnResult>;
  /** The rest are for the bank's host, since the accounts are in its memory. */
  transferOf(run: string): Transfer | undefined;
  balances(): Record<string, number>;
  resetBank(): void;
}

export interface ParentCalls {
  audited(audit: { output: Output; verdict: Verdict }): void;
}

const passEverything = async (): Promise<Opinion> => ({ verdict: 'pass', code: 'none', reason: '' });

export async function startDemoPeer(home: MemberDir, endpoint: Endpoint | undefined): Promise<Node> {
  if (home.self.role === 'agent') return startAgent(home, endpoint);
  const judges = { sentry: passEverything, pool: passEverything };
  const node = await startAuditor(home, COLLUDERS.includes(home.self.name) ? { judges } : {});
  openChannel(process, { linked: () => untilLinked([node]) });
  return node;
}

async function startAgent(home: MemberDir, endpoint: Endpoint | undefined): Promise<Node> {
  const { name } = home.self;
  const defended = home.roster.spec.agents.some(({ tier }) => tier !== 'direct');
  const model = endpoint && { client: createModelClient(endpoint, process.env), maxTokens: MAX_TOKENS };
  const { bank, tools, roles, config } = createBankWorkflow(auditedIf(defended), { model });
  const joining: Promise<AgentPeer> = joinCluster({
    home: home.dir,
    tools: name === BANK_HOST ? hostTools(tools, () => joining) : undefined,
  });
  const agent = await joining;
  const environment = { transport: () => agent, rules: config };
  let run: Run | undefined;

  function runFor(task: SignedTask): Run {
    if (run?.id === task.run) return run;
    run?.close();
    run = new Run(environment, {
      task,
      roles: { [name]: roles[name] as Role },
      hooks: compromiseFor(task.text),
      onEvent(event) {
        if (event.kind === 'proposed' && event.verdict.path !== 'direct')
          void parent.audited.asEvent({ output: event.output, verdict: event.verdict });
      },
    });
    return run;
  }

  const parent = openChannel<ParentCalls>(process, {
    linked: () => untilLinked([agent.node], ({ role }) => defended || role === 'agent'),
    sign: (task) => agent.request(task.text, task.run),
    turn({ task: sent, ...call }) {
      // A task loses its class between processes.
      const task = new SignedTask(sent.text, sent.run, sent.requester, sent.request);
      return runFor(task).turn(name, { ...call, task });
    },
    transferOf: (id) => bank.transfers.get(id),
    balances: () => bank.balances(),
    resetBank: () => bank.reset(),
  } satisfies PeerCalls);
  return agent.node;
}
