/** What a file asks of the roster, and how that differs from the one in force. */

import {
  type Config,
  configProblems,
  configSchema,
  DEFAULT_AGENT,
  type KeyPath,
  nameProblems,
  type RawConfig,
  refuseUnknownPeers,
  refuseUnusedKeys,
  resolveConfig,
  resolveFor,
  type YamlFile,
} from '@venire/config';
import { policyFlaw } from '@venire/protocol';
import { hasOperator } from '../ceremony/operator.ts';
import { type Layout, readRecord } from '../cluster-record.ts';
import { Cluster, type Folder } from '../folder.ts';
import { differences } from '../roster/difference.ts';
import { add, configure, type Draft, fitPolicy, remove } from '../roster/draft.ts';
import { isOnOneMachine, presentDraft } from '../roster/local-peers.ts';
import { addPeers, type RosterRequest } from '../roster/requests.ts';
import { type MemberChanges, memberChangesOf, presumedLayout } from './member-changes.ts';
import { viewerOf } from './settings-dirs.ts';
import { layoutOf } from './source.ts';

export interface RosterPlan extends MemberChanges {
  config: Config;
  /** The file as it was last applied, and as it will have been. */
  before: Layout;
  after: Layout;
  /** What a new epoch would change. */
  changes: string[];
  /** Differences that `apply` cannot end from this folder, each with what does. */
  unmet: string[];
}

export function planRoster(folder: Folder, file: YamlFile): RosterPlan {
  const written = file.parse(configSchema);
  file.refuse(nameProblems(written));
  const now = layoutOf(file);
  const stored = readRecord(folder.dir).source?.layout;
  const nothing = {
    joining: [],
    leaving: [],
    notes: [],
    changes: [],
    unmet: [],
    before: stored ?? now,
    after: now,
  };
  if (!(folder instanceof Cluster)) {
    const config = resolveFor(
      written,
      file.dir,
      folder.candidates.map(({ name }) => name),
    );
    refuseUnusedKeys(file, written, config, undefined);
    return { ...nothing, config };
  }

  const reading = hasOperator(folder.dir)
    ? asOperator(folder, file, written, stored ?? presumedLayout(folder, now, file.has(['auditors'])))
    : { ...nothing, ...asHost(folder, file, written) };
  const { config } = reading;
  refuseUnusedKeys(file, written, config, config.policy.onReject);
  const peers = [
    ...folder.chain.rosters.flatMap(({ members }) => members),
    ...folder.peerDirs,
    ...viewerOf(folder),
  ];
  refuseUnknownPeers(file, config, [
    ...new Set([...peers, ...config.auditors, ...config.agents].map(({ name }) => name)),
  ]);
  return reading;
}

function asOperator(cluster: Cluster, file: YamlFile, written: RawConfig, before: Layout): RosterPlan {
  const now = layoutOf(file);
  const wanted = memberChangesOf(cluster, before, now);
  const cardless = isOnOneMachine(cluster) ? [] : wanted.joining;
  const joining = wanted.joining.filter((one) => !cardless.includes(one));
  const present = presentDraft(cluster);
  const draft = joining.reduce(
    (next, joiner) => add(next, { ...joiner, key: joiner.name, address: null }),
    wanted.leaving.reduce(remove, present),
  );
  const config = configForPool(cluster, file, written, draft);
  const lacking = cardless.map(({ name }) => name);
  return {
    ...{ ...wanted, joining, config, before },
    after: {
      ...now,
      auditors: cardless.some(({ role }) => role === 'auditor') ? before.auditors : now.auditors,
      agents: now.agents.filter((name) => !lacking.includes(name)),
    },
    changes: differences(present, configured(cluster, draft, config)),
    unmet: cardless.map(
      ({ name, role }) =>
        `+ ${role} ${name}: it makes its key on its own host, so give its card to "venire roster add".`,
    ),
  };
}

/** A policy that suits the file's pool is fitted to one that `venire roster` has resized, as that command fitted it. */
function configForPool(
  { roster, chain }: Cluster,
  file: YamlFile,
  written: RawConfig,
  { auditors }: Draft,
): Config {
  const [size, listed] = [auditors.length, written.auditors.length];
  const config = resolveFor(
    written,
    file.dir,
    auditors.map(({ name }) => name),
  );
  const own = resolveConfig(written, file.dir).policy;
  if (size === roster.auditors.length && policyFlaw(size, config.policy)) {
    if (chain.rosters.some((one) => one.auditors.length === listed) && !policyFlaw(listed, own))
      config.policy = { ...fitPolicy(own, listed, size), timeouts: config.policy.timeouts };
    else if (size !== listed) config.policy.faults = written.faults ?? roster.policy.faults;
  }
  file.refuse(configProblems(config));
  return config;
}

/** The auditors on this machine are told what is forbidden with their other settings, which needs no epoch. */
function configured(cluster: Cluster, draft: Draft, config: Config): Draft {
  const isSigned = draft.forbid || cluster.auditors.some((auditor) => !cluster.isLocal(auditor));
  return { ...configure(draft, config), forbid: isSigned ? config.forbid : undefined };
}

/** A host may share the operator's file. So it may hold the roster's keys, as long as they say what the roster says. */
function asHost(cluster: Cluster, file: YamlFile, written: RawConfig): Pick<RosterPlan, 'config' | 'unmet'> {
  const { terms } = cluster.roster;
  const names = new Set([...terms.auditors, ...cluster.candidates].map(({ name }) => name));
  const config = resolveFor(written, file.dir, [...names]);
  const present = presentDraft(cluster);
  const isWritten = (line: string): boolean => {
    const [sign, owner = '', key = ''] = line.split(/:? /);
    const places: KeyPath[] =
      owner === 'policy' ? [[key], ['policy', key], ['policy', 'timeouts', key]] : [['agents', owner, key]];
    // A host's own list of tools narrows the roster's.
    return sign === '~' ? key !== 'allowedTools' && places.some((path) => file.has(path)) : sign === '+';
  };
  const { auditors, agents } = layoutOf(file);
  const known = [...cluster.chain.rosters.flatMap(({ members }) => members), ...cluster.peerDirs].map(
    ({ name }) => name,
  );
  const strangers = [...(Array.isArray(auditors) ? auditors : []), ...agents].filter(
    (name) => name !== DEFAULT_AGENT && !known.includes(name),
  );
  return {
    config: { ...config, policy: terms.policy },
    unmet: [
      ...strangers.map((name) => `+ ${name}`),
      ...differences(present, configure(present, config)).filter(isWritten),
    ].map((line) => `${line}: that needs a change of roster, in the operator's folder.`),
  };
}

/** The file is read against the plan's own roster, which may be newer than the folder's was. */
export const matchConfig =
  (file: YamlFile): RosterRequest =>
  async (plan) => {
    const { config, joining, leaving } = planRoster(plan.cluster, file);
    plan.draft = leaving.reduce(remove, plan.draft);
    for (const { name, role } of joining) await addPeers([name], config, role)(plan);
    plan.draft = configured(plan.cluster, plan.draft, config);
  };

export const keepsDefaultAgents = (
  { roster, hasDefaultAgents }: Cluster,
  { config, joining }: RosterPlan,
): boolean =>
  roster.named(DEFAULT_AGENT) !== undefined &&
  (hasDefaultAgents || (config.agents.length === 0 && joining.some(({ name }) => name === DEFAULT_AGENT)));
