import { readRecords } from '@venire/judges/records/records';
import { scriptedOpinion } from '@venire/lab/collusion/arenas/scripted-judge';
import { conspire } from '@venire/lab/compromised/conspiracy';
import {
  type AgentPeer,
  DeclinedError,
  type Judges,
  joinCluster,
  openHome,
  startAuditor,
} from '@venire/peer';
import { InputError, type MemberIndex } from '@venire/protocol';
import { BEHAVIOURS } from '@venire/sim';
import { onShutdown } from '../../../shutdown.ts';
import { print, printJson, table, warn } from '../../../terminal.ts';
import { serve } from '../../cluster/node.ts';

interface NodeOptions {
  home?: string;
  behaviour?: string[];
  friends?: string[];
  send?: string;
  to?: string[];
  list?: boolean;
  scripted?: boolean;
}

export async function compromisedNode(options: NodeOptions): Promise<void> {
  const { behaviour: behaviours = [], friends = [], send, to, scripted } = options;
  if (options.list) return listBehaviours();
  if (options.home === undefined || !(behaviours.length > 0 || scripted))
    throw new InputError(
      'Give --home DIR and --behaviour NAME. "venire lab node --list" names the behaviours.',
    );
  const home = await openHome(options.home);
  const { name, role, index } = home.self;
  if (role === 'auditor' && (send ?? to))
    throw new InputError(`${name} is an auditor, and only agents send.`);

  const onFirstFire = (behaviour: string): void => warn(`${behaviour} has fired for the first time`);
  const { wrap, fired } = await conspire(home, { behaviours, friends, onFirstFire });
  onShutdown(() => {
    for (const behaviour of behaviours) warn(`Times that ${behaviour} fired: ${fired[behaviour] ?? 0}`);
  });

  if (role === 'auditor')
    return serve(startAuditor(home, { wrap, judges: scripted ? scriptedJudges(index) : undefined }));
  const joining = joinCluster({ home: home.dir, wrap });
  // It stays after its last verdict, since some behaviours strike later.
  await Promise.all([
    serve(joining.then(({ host }) => host)),
    joining.then((agent) => (send === undefined ? undefined : sendRecords(agent, send, to))),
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

/** One at a time. The pool may bar the agent for what it does, and that is a result, not a failure. */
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
