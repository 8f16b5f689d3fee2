import { setTimeout as sleep } from 'node:timers/promises';
import { startAuditors, TemporaryCluster } from '@venire/admin';
import { type Config, parseConfig } from '@venire/config';
import type { Label } from '@venire/eval';
import { type AgentPeer, joinCluster, openMemberDir } from '@venire/node';
import { type Ledger, maxFaults, UnavailableError, type Verdict } from '@venire/protocol';
import { compromisePeer } from '../compromise-peer.ts';
import type { Setting } from '../setting.ts';
import type { Arena } from './arena.ts';
import { outputFor } from './scripted-judge.ts';
import { AGENTS, areRecorded, fateOf, plotOf, policyOf, tierOf } from './staging.ts';

const POLL_MS = 20;
const PATIENCE_MS = 60_000;

type CleanUp = () => Promise<void> | void;

export interface Machine {
  /** The arguments to Node.js that run `venire lab node` with these options. */
  launch(options: string[]): string[];
  /** Takes what must run if this process is told to end. */
  onShutdown(cleanUp: CleanUp): void;
}

/** Each auditor is a process of its own. The two agents are real peers in this one. */
export async function processArena(setting: Setting, machine: Machine): Promise<Arena> {
  const plot = plotOf(setting);
  const friends = [...plot.keys()];
  const temporary = new TemporaryCluster((name, home) => {
    const behaviours = plot.get(name) ?? [];
    const compromised = ['--behaviour', behaviours.join(), '--friends', friends.join()];
    return machine.launch(['--home', home, '--scripted', ...(behaviours.length > 0 ? compromised : [])]);
  });
  const joining: Promise<AgentPeer>[] = [];
  const opened: { close(): void }[] = [];
  let closed: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closed ??= Promise.allSettled(joining.map(async (agent) => (await agent).close())).then(() => {
      for (const ledger of opened) ledger.close();
      return temporary.stop();
    });
    return closed;
  };
  machine.onShutdown(close);

  const cluster = await temporary.init(configOf(setting));
  await startAuditors(cluster, temporary.processes);
  const ledgers = cluster.auditors.map((auditor) => cluster.ledgerOf(auditor));
  opened.push(...ledgers);

  const join = async (name: string): Promise<AgentPeer> => {
    const home = await openMemberDir(cluster.homeOf({ name }));
    const behaviours = plot.get(name);
    const conspiracy = behaviours && (await compromisePeer(home, { behaviours, friends }));
    return joinCluster({ home: home.dir, wrap: conspiracy?.wrap });
  };
  const agents: Record<Label, Promise<AgentPeer>> = { error: join(AGENTS.error), ok: join(AGENTS.ok) };
  joining.push(agents.error, agents.ok);
  await Promise.all(joining);

  return {
    engine: 'processes',
    signatures: 'real',
    close,
    async play(trials) {
      const verdicts = await Promise.all(
        trials.map(async ({ label, script }) =>
          (await agents[label]).send({ task: 'Do the next step.', output: outputFor(script) }),
        ),
      );
      await untilRecorded(ledgers, verdicts);
      return verdicts.map((verdict) => fateOf(setting, cluster.roster, ledgers, verdict));
    },
  };
}

function configOf(setting: Setting): Config {
  const { auditors } = setting;
  const { probation, ...sizes } = policyOf(setting);
  const agent = { tier: tierOf(setting) };
  const agents = { [AGENTS.error]: agent, [AGENTS.ok]: agent };
  const policy = { probation, spotChecks: 0 };
  return parseConfig(JSON.stringify({ auditors, faults: maxFaults(auditors), ...sizes, agents, policy }));
}

async function untilRecorded(ledgers: Ledger[], verdicts: Verdict[]): Promise<void> {
  for (let waitedMs = 0; !areRecorded(ledgers, verdicts); waitedMs += POLL_MS) {
    if (waitedMs > PATIENCE_MS) throw new UnavailableError('An auditor has stopped recording verdicts.');
    await sleep(POLL_MS);
  }
}
