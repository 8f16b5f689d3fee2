/** The demo's peers, each of which runs in its own process. */
import { join } from 'node:path';
import { BANK_HOST, Bank, bankConfig, bankRoles, toolsFor } from '@venire/bank';
import { createModelClient, type Endpoint } from '@venire/models';
import {
  type AgentPeer,
  joinCluster,
  type MemberDir,
  type Node,
  startAuditor,
  untilLinked,
} from '@venire/node';
import { messageOf, type Opinion } from '@venire/protocol';
import { hostTools, type Role, Run, type TurnResult } from '@venire/workflow';
import { type Errand, type Note, type Packed, pack, unpack } from './messages.ts';
import { auditedIf, COLLUDERS, compromiseFor } from './script.ts';

const MAX_TOKENS = 1024;

export const bankPath = (clusterDir: string): string => join(clusterDir, 'bank.db');

const tell = (note: Note): void => void (process.connected && process.send?.(note));

export async function startDemoPeer(home: MemberDir, model: Endpoint | undefined): Promise<Node> {
  const { roster, self } = home;
  const defended = roster.terms.agents.some(({ tier }) => tier !== 'direct');
  const host = await (self.role === 'auditor'
    ? startDemoAuditor(home)
    : startDemoAgent(home, defended, model));
  untilLinked([host], ({ role }) => defended || role === 'agent').then(
    () => tell({ kind: 'ready' }),
    (error) => tell({ kind: 'failed', failure: messageOf(error) }),
  );
  return host;
}

function startDemoAuditor(home: MemberDir): Promise<Node> {
  const rubberStamp = async (): Promise<Opinion> => ({ verdict: 'pass', code: 'none', reason: '' });
  return startAuditor(
    home,
    COLLUDERS.includes(home.self.name) ? { judges: { sentry: rubberStamp, pool: rubberStamp } } : {},
  );
}

async function startDemoAgent(
  home: MemberDir,
  defended: boolean,
  endpoint: Endpoint | undefined,
): Promise<Node> {
  const { name } = home.self;
  let bank: Bank | undefined;
  const tools = toolsFor(auditedIf(defended), () => {
    bank ??= new Bank(bankPath(join(home.dir, '..', '..')));
    return bank;
  });
  const joining: Promise<AgentPeer> = joinCluster({
    home: home.dir,
    tools: name === BANK_HOST ? hostTools(tools, () => joining) : undefined,
  });
  const agent = await joining;
  const model = endpoint && { client: createModelClient(endpoint, process.env), maxTokens: MAX_TOKENS };
  const place = { transport: () => agent, rules: bankConfig(auditedIf(defended), tools) };
  const roles = { [name]: bankRoles(tools, { model })[name] as Role };
  let run: Run | undefined;

  async function perform(errand: Errand): Promise<Packed | TurnResult> {
    if (errand.kind === 'sign') return pack(agent.request(errand.task, errand.run));
    const task = unpack(errand.task);
    if (run?.id !== task.run) {
      run?.close();
      run = new Run(place, {
        ...{ task, roles, hooks: compromiseFor(task.text) },
        onEvent(event) {
          if (event.kind === 'proposed' && event.verdict.path !== 'direct')
            tell({ kind: 'audited', output: event.output, verdict: event.verdict });
        },
      });
    }
    return run.turn(name, { ...errand.call, task });
  }

  let last = Promise.resolve();
  process.on('message', (errand: Errand) => {
    last = last
      .then(() => perform(errand))
      .then(
        (result) => tell({ kind: 'done', result }),
        (error) => tell({ kind: 'failed', failure: messageOf(error) }),
      );
  });
  return agent.node;
}
