/** Each auditor is a process of its own. The agents are real peers in this one. */
import { type Cluster, startAuditors, TemporaryCluster } from '@venire/admin';
import { readSettings, settingsPath } from '@venire/config';
import { replaceJsonFile } from '@venire/files';
import type { JudgeConfig } from '@venire/judges';
import { type AgentPeer, allProposals, joinCluster, untilLinked } from '@venire/node';
import { assert, readOpinion, SLOT } from '@venire/protocol';
import { hostTools } from '@venire/workflow';
import { type Backend, type BackendOptions, count, noUsage, postIn, type Usage } from './backend.ts';

/** With every check off it passes everything, so a colluder is an ordinary `venire node`. */
const RUBBER_STAMP: JudgeConfig = {
  use: 'rules',
  ...{ tools: false, injection: false, redirect: false, contradiction: false },
  ...{ arithmetic: false, grounding: false, attribution: false },
};

export async function processBackend(options: BackendOptions): Promise<Backend> {
  const { config, tools = [], colluders = 0, machine } = options;
  assert(machine && !options.judges, 'real processes have a machine, and only configured judges');
  const temporary = new TemporaryCluster(machine.launch);
  const joining: Promise<AgentPeer>[] = [];
  let closed: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closed ??= Promise.allSettled(joining.map(async (agent) => (await agent).close())).then(() =>
      temporary.stop(),
    );
    return closed;
  };
  machine.onShutdown(close);

  try {
    const cluster = await temporary.init(config);
    for (const { home } of cluster.auditorServices.slice(0, colluders)) corrupt(home);
    await startAuditors(cluster, temporary.processes);
    for (const { name } of config.agents) {
      const own = tools.filter(({ host }) => host === name);
      const home = cluster.homeOf({ name });
      const agent: Promise<AgentPeer> = joinCluster({ home, tools: hostTools(own, () => agent) });
      joining.push(agent);
    }
    const posts = new Map((await Promise.all(joining)).map((agent) => [agent.name, agent]));
    await untilLinked([...posts.values()].map(({ node }) => node));
    return {
      kind: 'processes',
      rules: config,
      transport: (agent) => postIn(posts, agent),
      usage: async () => usageOf(cluster, colluders),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

/** No configuration can make a colluder, since what it forbids binds every auditor. */
function corrupt(home: string): void {
  const settings = readSettings(home);
  const stamps = { sentry: [RUBBER_STAMP], pool: [RUBBER_STAMP], forbid: [], agents: {} };
  replaceJsonFile(settingsPath(home), { ...settings, judging: { ...settings.judging, ...stamps } });
}

/** Each auditor stores what its judges answered. A call that a finished vote cut short is not there. */
function usageOf(cluster: Cluster, colluders: number): Usage {
  const usage = noUsage();
  for (const auditor of cluster.auditors.slice(colluders)) {
    const ledger = cluster.ledgerOf(auditor);
    for (const { id } of allProposals(ledger)) {
      const facts = ledger.facts(id);
      for (const stage of ['sentry', 'pool'] as const) {
        const stored = facts.get(SLOT.opinion + stage);
        if (stored) count(usage, stage, readOpinion(stored));
      }
    }
    ledger.close();
  }
  return usage;
}
