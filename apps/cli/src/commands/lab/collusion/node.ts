import { compromisePeer, scriptedOpinion } from '@venire/lab';
import {
  type AgentPeer,
  DeclinedError,
  type Judges,
  joinCluster,
  type Node,
  openMemberDir,
  startAuditor,
} from '@venire/node';
import { InputError, type MemberIndex } from '@venire/protocol';
import { readRecords } from '@venire/records';
import { BEHAVIOURS } from '@venire/sim';
import { onShutdown } from '../../../shutdown.ts';
import { print, printJson, table, warn } from '../../../terminal.ts';
import { type NodeOptions, runPeer } from '../../cluster/node.ts';

interface CompromisedOptions extends NodeOptions {
  home?: string;
  behaviour?: string[];
  friends?: string[];
  send?: string;
  to?: string[];
  list?: boolean;
  scripted?: boolean;
}

export async function compromisedNode(options: CompromisedOptions): Promise<void> {
  const { behaviour: behaviours = [], friends = [], send, to, scripted } = options;
  if (options.list) return listBehaviours();
  if (options.home === undefined || !(behaviours.length > 0 || scripted))
    throw new InputError(
      'Give --home DIR and --behaviour NAME. "venire lab node --list" names the behaviours.',
    );
  const { home: dir } = options;
  const joined = Promise.withResolvers<AgentPeer | undefined>();

  async function start(): Promise<Node> {
    const home = await openMemberDir(dir);
    const { name, role, index } = home.self;
    if (role === 'auditor' && (send ?? to))
      throw new InputError(`${name} is an auditor, and only agents send.`);

    const onFirstFire = (behaviour: string): void => warn(`${behaviour} has fired for the first time`);
    const { wrap, timesFired } = await compromisePeer(home, { behaviours, friends, onFirstFire });
    onShutdown(() => {
      for (const behaviour of behaviours) warn(`Times that ${behaviour} fired: ${timesFired(behaviour)}`);
    });

    if (role === 'auditor')
      return startAuditor(home, { wrap, judges: scripted ? scriptedJudges(index) : undefined });
    const agent = await joinCluster({ home: dir, wrap });
    joined.resolve(agent);
    return agent.node;
  }

  // It keeps running after its last verdict, since some behaviours act later.
  await Promise.all([
    runPeer(dir, options, start).then(() => joined.resolve(undefined)),
    joined.promise.then((agent) => (agent && send !== undefined ? sendRecords(agent, send, to) : undefined)),
  ]);
}

function listBehaviours(): void {
  const rows = Object.entries(BEHAVIOURS).map(([name, { role, summary }]) => [name, role, summary]);
  print(table(['behaviour', 'role', 'what it does'], rows));
}

const scriptedJudges = (auditor: MemberIndex): Judges => ({
  sentry: async (subject) => scriptedOpinion(auditor, 'sentry', subject),
  pool: async (subject) => scriptedOpinion(auditor, 'pool', subject),
});

/** Sends one record at a time. The pool may bar the agent for what it does, and that is a result, not a failure. */
async function sendRecords(agent: AgentPeer, file: string, to?: string[]): Promise<void> {
  for await (const entry of readRecords(file)) {
    if ('error' in entry) throw entry.error;
    const { id, claim } = entry.record;
    const outcome = await agent.sendClaim(claim, { to }).catch((error: unknown) => {
      if (error instanceof DeclinedError) return { declined: error.code };
      throw error;
    });
    printJson({ id, ...outcome });
  }
}
