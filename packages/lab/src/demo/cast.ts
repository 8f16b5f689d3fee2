/** The demo's peers, each of which runs in its own process. */
import { join } from 'node:path';
import { toClaim } from '@venire/judges/records/claim';
import { createModelClient } from '@venire/models/client';
import type { Endpoint } from '@venire/models/endpoint';
import { type AgentPeer, type Home, type Host, joinCluster, startAuditor } from '@venire/peer';
import { needsLink } from '@venire/peer/network/links';
import { messageOf, type Opinion } from '@venire/protocol';
import { Bank } from '../finance/bank.ts';
import { COMPROMISES } from '../finance/compromise.ts';
import {
  bankTools,
  type Desk,
  gate,
  type Handler,
  reporter,
  route,
  router,
  service,
  teller,
} from '../finance/desks.ts';
import { type Mind, modelMind, program } from '../finance/minds.ts';
import type { Order, Reporter } from '../finance/workflow.ts';
import { deliveryKey, type Note } from './notes.ts';
import { COLLUDERS } from './script.ts';

export const bankPath = (clusterDir: string): string => join(clusterDir, 'bank.db');

const tell = (note: Note): void => void (process.connected && process.send?.(note));

export async function startCastMember(home: Home, model: Endpoint | undefined): Promise<Host> {
  const host =
    home.self.role === 'auditor' ? await startDemoAuditor(home) : await startDemoAgent(home, model);
  const { roster, self } = home;
  const defended = roster.terms.agents.some(({ tier }) => tier !== 'direct');
  const partners = roster.members.filter(
    ({ index, role }) => needsLink(roster, self.index, index) && (defended || role === 'agent'),
  );
  const watch = setInterval(() => {
    if (host.network.linked.length < partners.length) return;
    clearInterval(watch);
    tell({ kind: 'ready' });
  }, 50);
  return host;
}

function startDemoAuditor(home: Home): Promise<Host> {
  const rubberStamp = async (): Promise<Opinion> => ({ verdict: 'pass', code: 'none', reason: '' });
  return startAuditor(
    home,
    COLLUDERS.includes(home.self.name) ? { judges: { sentry: rubberStamp, pool: rubberStamp } } : {},
  );
}

async function startDemoAgent(home: Home, model: Endpoint | undefined): Promise<Host> {
  const { name } = home.self;
  const bank = name === 'bank' ? new Bank(bankPath(join(home.dir, '..', '..'))) : undefined;
  const honest = model ? modelMind(createModelClient(model, process.env)) : program;
  const agent = await joinCluster({ home: home.dir, tools: bank && bankTools(bank) });
  const sent: string[] = [];
  const desk = deskOf(agent, sent);
  const handle = bank ? teller(desk, bank) : handlerOf(name, desk, COMPROMISES[name]?.(honest) ?? honest);

  // One at a time, so that `sent` is that message's own.
  let turn = Promise.resolve();
  const take = (message: string, work: () => Promise<void>): Promise<void> => {
    turn = turn.then(work).then(
      () => tell({ kind: 'handled', message, sent: sent.splice(0) }),
      (error) => tell({ kind: 'handled', message, sent: sent.splice(0), failure: messageOf(error) }),
    );
    return turn;
  };
  process.on('message', (order: Order) => take(order.run, () => route(desk, order)));
  void (async () => {
    for await (const message of agent.inbox())
      await take(deliveryKey(message.proposal, name), () => handle(message));
  })();
  return agent.host;
}

function deskOf(agent: AgentPeer, sent: string[]): Desk {
  return {
    call: (host, request) => agent.call(host, request),
    request: (task, run) => agent.request(task, run),
    reply: (text) => tell({ kind: 'replied', text }),
    async send(sending) {
      const verdict = await agent.send(sending);
      const { output } = toClaim({ task: '', output: sending.output });
      if (verdict.path !== 'direct') tell({ kind: 'audited', output, verdict });
      if (verdict.state === 'committed')
        sent.push(...(sending.to ?? []).map((to) => deliveryKey(verdict.proposal, to)));
    },
  };
}

function handlerOf(name: string, desk: Desk, mind: Mind): Handler {
  if (name === 'router') return router(desk);
  if (name === 'gate') return gate(desk);
  return name === 'service' ? service(desk, mind) : reporter(desk, name as Reporter, mind);
}
