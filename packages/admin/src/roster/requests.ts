/** What each `venire roster` command asks of the next epoch. */
import { existsSync } from 'node:fs';
import {
  auditorName,
  type Config,
  configSchema,
  DEFAULT_AGENT,
  GATEWAY,
  judgingOf,
  type NodeSettings,
  nameProblems,
  readSettings,
  resolveFor,
  storedMaintenance,
  storeMaintenance,
  type YamlFile,
} from '@venire/config';
import { createCandidate, ledgerPath } from '@venire/node';
import { InputError, nameSchema, namesFlaw } from '@venire/protocol';
import type { Card } from '../ceremony/card.ts';
import { checkCards } from '../ceremony/genesis-spec.ts';
import { type Cluster, unlessDamaged } from '../folder.ts';
import { add, type Draft, membersOf, type Newcomer, rekey, remove, roleOf } from './draft.ts';
import { type Amendments, brief, freeAddress, isOnOneMachine } from './local-peers.ts';
import { stagingOf } from './staging.ts';

export interface ChangePlan {
  cluster: Cluster;
  draft: Draft;
  /** This run has finished handing out the newest epoch, which may be the very change that it asks for. */
  resumed: boolean;
  amendments: Amendments;
  /** The agents whose standing is cleared. */
  reinstated: string[];
  /** Changes that are not on the roster, and what the operator should know. */
  changes: string[];
  notes: string[];
  /** A new epoch is wanted even if nothing differs. */
  renews: boolean;
}

export type RosterRequest = (plan: ChangePlan) => Promise<void> | void;

/** A card, or on one machine the name of a peer whose folder is still to be made. */
export type CardOrName = (Card & { path: string }) | string;

/** A new auditor that the file does not list gets its shared judges. The policy is not read, so it need not fit. */
export function configForAdding(file: YamlFile, subjects: CardOrName[], role?: 'auditor' | 'agent'): Config {
  const written = file.parse(configSchema);
  file.refuse(nameProblems(written));
  const named = role === 'auditor' ? subjects.filter((subject) => typeof subject === 'string') : [];
  return resolveFor(written, file.dir, [...new Set([...written.auditors.map(auditorName), ...named])]);
}

export const addPeers =
  (subjects: CardOrName[], config?: Config, role?: 'auditor' | 'agent'): RosterRequest =>
  async (plan) => {
    for (const subject of subjects) {
      if (typeof subject === 'string' && wasJustGivenKey(plan, subject)) continue;
      const newcomer =
        typeof subject === 'string'
          ? await stage(plan, subject, role ?? roleIn(config, subject), config)
          : vetted(plan, subject);
      if (newcomer.name.toLowerCase() === GATEWAY && plan.cluster.gateway)
        throw new InputError(`"${GATEWAY}" is the gateway's name. Choose another.`);
      const isNewAgent = newcomer.role === 'agent' && !plan.cluster.roster.named(newcomer.name);
      plan.draft = add(plan.draft, newcomer, config);
      if (typeof subject !== 'string') bind(plan, newcomer, config);
      if (!isNewAgent) continue;
      const listed = config?.agents.filter(({ name }) => name === newcomer.name) ?? [];
      if (listed.length > 0) briefAuditors(plan, listed);
      else if (newcomer.name !== DEFAULT_AGENT)
        plan.notes.push(`No configuration lists ${newcomer.name}, so it has the tier sentry and no edges.`);
    }
  };

/** A name that has left already is no error, so that the command can be run again. */
export const removePeers =
  (names: string[]): RosterRequest =>
  (plan) => {
    const { chain, roster } = plan.cluster;
    for (const name of new Set(names)) {
      if (roster.named(name) || !chain.rosters.some((earlier) => earlier.named(name)))
        plan.draft = remove(plan.draft, name);
      else plan.notes.push(`${name} has left the roster already.`);
    }
  };

export const rekeyPeers =
  (subjects: CardOrName[]): RosterRequest =>
  async (plan) => {
    for (const subject of subjects) {
      if (typeof subject === 'string') {
        if (!wasJustGivenKey(plan, subject)) plan.draft = rekey(plan.draft, await restage(plan, subject));
        continue;
      }
      const isPresent = membersOf(plan.draft).some(({ key }) => key === subject.key);
      if (isPresent && !wasJustGivenKey(plan, subject.name))
        throw new InputError(
          `${subject.path} holds ${subject.name}'s present key. Make the card in a new folder.`,
        );
      plan.draft = rekey(plan.draft, vetted(plan, subject));
      bind(plan, subject);
    }
  };

export const reinstateAgents =
  (names: string[]): RosterRequest =>
  (plan) => {
    for (const name of names) {
      if (roleOf(plan.draft, name) === 'auditor')
        throw new InputError(
          `${name} is an auditor, and only agents have a standing. To replace it, rekey it.`,
        );
    }
    plan.reinstated = names;
    // Rejections that have not yet led to a suspension are forgiven too.
    plan.renews = !plan.resumed;
  };

export const renewRoster: RosterRequest = (plan) => {
  plan.renews = true;
};

/** An auditor with a card has judges of its own, and learns from the directory what is forbidden. */
function bind(plan: ChangePlan, { role }: Newcomer, config?: Config): void {
  if (role !== 'auditor' || plan.draft.forbid) return;
  const held = plan.cluster.auditorServices.map(
    ({ home }) => unlessDamaged(() => readSettings(home))?.judging?.forbid,
  );
  plan.draft = { ...plan.draft, forbid: config?.forbid ?? held.find(Boolean) };
}

function wasJustGivenKey({ cluster: { chain, roster }, resumed }: ChangePlan, name: string): boolean {
  const member = roster.named(name);
  return resumed && member !== undefined && !chain.rosters.at(-2)?.withKey(member.key);
}

function vetted({ cluster: { chain, roster } }: ChangePlan, card: Exclude<CardOrName, string>): Newcomer {
  checkCards([card], roster.terms.operator);
  const lists = ({ terms }: typeof roster): boolean => membersOf(terms).some(({ key }) => key === card.key);
  // It may have been removed for cause, and its folder refuses to start.
  if (!lists(roster) && chain.rosters.some(lists))
    throw new InputError(
      `The key in ${card.path} has been taken off the roster. Make a card in a new folder.`,
    );
  return card;
}

function roleIn(config: Config | undefined, name: string): 'auditor' | 'agent' {
  if (config?.agents.some((agent) => agent.name === name)) return 'agent';
  if (config?.auditors.some((auditor) => auditor.name === name)) return 'auditor';
  throw new InputError(
    `No configuration lists "${name}". Say what it is, with --role auditor or --role agent.`,
  );
}

async function stage(
  plan: ChangePlan,
  name: string,
  role: 'auditor' | 'agent',
  config?: Config,
): Promise<Newcomer> {
  const { cluster, draft } = plan;
  const wrong = nameSchema.safeParse(name).error?.issues[0]?.message;
  if (wrong) throw new InputError(`"${name}" is no card's file and no name: ${wrong}.`);
  if (namesFlaw([name, ...membersOf(draft).map((member) => member.name)]))
    throw new InputError(`${name} is on the roster already. "venire roster rekey" gives it a new key.`);
  if (role === 'agent') return makeFolder(plan, name, role, { listen: null });

  let judging = config && judgingOf(config, name);
  const model = cluster.auditorServices.at(-1);
  if (!judging && model) {
    judging = readSettings(model.home).judging;
    plan.notes.push(`No configuration lists ${name}, so it has the judges of ${model.name}.`);
  }
  return makeFolder(plan, name, role, { listen: await freeAddress(cluster, draft), judging });
}

async function restage(plan: ChangePlan, name: string): Promise<Newcomer> {
  const { cluster, draft } = plan;
  const role = roleOf(draft, name);
  const home = cluster.homeOf({ name });
  if (role === 'auditor') {
    const homes = [home, ...cluster.auditorServices.map((auditor) => auditor.home)];
    const judging = homes.map((one) => unlessDamaged(() => readSettings(one))?.judging).find(Boolean);
    // The old one keeps its port until the new roster is in force.
    return makeFolder(plan, name, role, { listen: await freeAddress(cluster, draft), judging });
  }
  // Its record of steps is about to be carried over, and a damaged ledger should stop us now.
  if (existsSync(ledgerPath(home, cluster.roster.terms.epoch))) cluster.ledgerOf({ name }).close();
  if (cluster.gateway)
    plan.notes.push(`${name} gets a new key at the gateway too: "venire env ${name}" prints it.`);
  return makeFolder(plan, name, role, { listen: cluster.addressOf({ name }) ?? null });
}

function makeFolder(
  { cluster }: ChangePlan,
  name: string,
  role: 'auditor' | 'agent',
  own: Pick<NodeSettings, 'listen' | 'judging'>,
): Newcomer {
  const { operator } = cluster.roster.terms;
  if (!isOnOneMachine(cluster)) {
    throw new InputError(
      `This cluster runs on several machines, so ${name} must make its own key. On its host, run "venire ceremony card ${name} --role ${role} --operator ${operator}", and give the card's file in place of the name.`,
    );
  }
  const dir = stagingOf(cluster).homeOf({ name });
  if (existsSync(dir)) throw new InputError(`${name} is named twice.`);
  const settings: NodeSettings = { version: 1, addresses: {}, ...own };
  const key = createCandidate(dir, { name, operator, settings });
  const keepBodies = cluster.peerDirs
    .map(({ home }) => unlessDamaged(() => storedMaintenance(home))?.keepBodies)
    .find(Boolean);
  if (keepBodies && !cluster.roster.named(name)) storeMaintenance(dir, { keepBodies });
  return { name, role, key, address: own.listen };
}

function briefAuditors(plan: ChangePlan, agents: Config['agents']): void {
  const { cluster, amendments } = plan;
  for (const name of brief(cluster, agents, amendments))
    plan.changes.push(`~ ${name} criteria or allowedTools, at the auditors here`);
  const briefed = agents.filter(({ criteria }) => criteria).map(({ name }) => name);
  if (briefed.length > 0 && cluster.auditors.some((auditor) => !cluster.isLocal(auditor))) {
    plan.notes.push(
      `An auditor on another machine knows the criteria of ${briefed.join(', ')} only if its own venire.yaml has them.`,
    );
  }
}
