/** A change of roster, from the operator's side: catch up, plan, make keys, drain, sign, store, hand out. */
import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { openDialer, type RemoteStatus } from '@venire/node';
import {
  ed25519Signer,
  InputError,
  type MembershipBundle,
  messageOf,
  quorum,
  type RosterSpec,
  rosterId,
  signDirectory,
  signRoster,
  toHex,
  WIRE_VERSION,
} from '@venire/protocol';
import { generatePoolKey, type OpenCeremony } from '../ceremony/generate.ts';
import { operatorKeyOf, readOperator } from '../ceremony/operator.ts';
import { auditorsOf } from '../ceremony/rounds/dkg-result.ts';
import type { ListedAuditor } from '../ceremony/rounds/list.ts';
import { FILES, openCluster } from '../folder.ts';
import { storeBundle } from '../membership-bundle.ts';
import { type Launcher, Processes } from '../processes.ts';
import { cautions, differences } from './difference.ts';
import { checkDraft, type Draft } from './draft.ts';
import { Handover } from './handover.ts';
import { amend, presentDraft, withListeners } from './local-peers.ts';
import { serving } from './query-auditors.ts';
import type { ChangePlan, RosterRequest } from './requests.ts';
import { discardStaged, lockRoster, stagingOf } from './staging.ts';
import { standingsOf } from './standings.ts';

export interface ChangeOptions {
  launcher: Launcher;
  /** For what is open to be decided. */
  drainMs: number;
  /** For the key ceremony, if there is one. */
  ceremonyMs: number;
  /** Go on without a quorum of the present auditors. */
  force?: boolean;
  dryRun?: boolean;
  /** The auditors here that are down run for the change, even if others are up. */
  startsAuditors?: boolean;
  /** It has no effect once the roster is stored. */
  signal: AbortSignal;
  onNews(news: string): void;
}

export interface RosterChange {
  /** This run began a new epoch. */
  changed: boolean;
  epoch: number;
  roster: string;
  changes: string[];
  notes: string[];
  newPoolKey: boolean;
  /** Nothing was open when the old epoch ended. Null if none ended. */
  drained: boolean | null;
  /** The auditors that have yet to hear of the epoch. */
  behind: string[];
}

export async function changeRoster(
  dir: string,
  request: RosterRequest,
  options: ChangeOptions,
): Promise<RosterChange> {
  const { terms } = (await openCluster(dir)).roster;
  const operator = readOperator(dir);
  if (operatorKeyOf(operator) !== terms.operator)
    throw new InputError(
      `${FILES.operator} in ${dir} is not the key that signed its roster. Restore the right one.`,
    );
  const unlock = lockRoster({ dir });
  if (!unlock)
    throw new InputError(
      `Another "venire roster" command is running in ${dir}, or "venire apply" is. Wait for it to end.`,
    );

  // They end with this process, however it ends.
  const temporary = new Processes(options.launcher);
  const dialer = await openDialer(operator);
  try {
    const handover = new Handover(await openCluster(dir), dialer, temporary, options);
    await discardStaged(handover.cluster);
    return await change(handover, request, operator, options);
  } finally {
    await Promise.all([temporary.stop(), dialer.close()]);
    await discardStaged(await openCluster(dir));
    unlock();
  }
}

async function change(
  handover: Handover,
  request: RosterRequest,
  operator: Uint8Array,
  options: ChangeOptions,
): Promise<RosterChange> {
  const resumed = await handover.catchUp();
  const { cluster } = handover;
  const { roster } = cluster;
  const before = presentDraft(cluster);
  const plan: ChangePlan = {
    ...{ cluster, draft: before, resumed, amendments: new Map() },
    ...{ reinstated: [], changes: [], notes: [], renews: false },
  };
  await request(plan);
  checkDraft(plan.draft);
  plan.draft = await withListeners(cluster, plan.draft, plan.amendments);

  const newPoolKey = !isDeepStrictEqual(poolOf(before), poolOf(plan.draft));
  if (newPoolKey && plan.draft.auditors.length < 2)
    throw new InputError('A new pool key needs a ceremony of at least 2 auditors. Add one first.');
  const staged = stagingOf(cluster).peerDirs.map(({ name }) => name);
  const warnings = cautions(before, plan.draft, staged);
  const describe = (reports: RemoteStatus[]): Pick<RosterChange, 'changes' | 'notes' | 'newPoolKey'> => {
    const [earned, after] = [
      withStandings(plan, before, reports, []),
      withStandings(plan, plan.draft, reports),
    ];
    const carried = after.agents.filter(({ standing }) => standing !== 'good');
    return {
      changes: [...differences(earned, after), ...plan.changes],
      notes: [
        ...warnings,
        ...carried.map(
          ({ name, standing }) => `${name} stays ${standing === 'probation' ? 'on probation' : standing}.`,
        ),
        ...plan.notes,
      ],
      newPoolKey,
    };
  };
  const foreseen = describe(serving(cluster, handover.answers));
  if (options.dryRun || (foreseen.changes.length === 0 && !plan.renews))
    return {
      changed: false,
      epoch: roster.terms.epoch,
      roster: roster.id,
      ...foreseen,
      drained: null,
      behind: [],
    };

  await handover.muster(newPoolKey ? plan.draft.auditors : []);
  const keys = newPoolKey ? await makePoolKey(handover, plan.draft, operator, options) : undefined;
  const pause = handover.pause();
  try {
    const { quiet, reports } = await handover.drain(pause, keys?.signal ?? options.signal);
    const edition = await sign(handover, withStandings(plan, plan.draft, reports), operator, keys);
    await pause.end();
    options.signal.throwIfAborted();
    amend(plan.amendments);
    // Before anyone sees it, so that a second run finds this epoch taken.
    storeBundle(cluster.dir, edition);
    await keys?.finish();
    if (reports.length < roster.quorum)
      plan.notes.push(
        'No quorum could report on the agents, so each keeps at least the standing that it had on the roster.',
      );
    const behind = await handover.handOut(edition);
    const { epoch } = edition.roster;
    return {
      changed: true,
      epoch,
      roster: edition.directory.roster,
      ...describe(reports),
      drained: quiet,
      behind,
    };
  } catch (error) {
    await Promise.all([pause.lift(), keys?.abort(messageOf(error))]);
    throw error;
  }
}

/** A share is tied to its holder's place, and the key's threshold is the quorum. */
const poolOf = ({ auditors, policy }: Draft): unknown => [auditors, policy.faults];

function withStandings(
  plan: ChangePlan,
  draft: Draft,
  reports: RemoteStatus[],
  cleared = plan.reinstated,
): Draft {
  const standings = standingsOf(plan.cluster.roster, reports);
  for (const name of cleared) standings.delete(name);
  const agents = draft.agents.map((agent) => ({ ...agent, standing: standings.get(agent.name) ?? 'good' }));
  return { ...draft, agents };
}

const listOf = ({ auditors, addresses }: Draft): ListedAuditor[] =>
  auditors.map((auditor) => ({ ...auditor, address: addresses[auditor.name] ?? '' }));

function makePoolKey(
  { cluster, dialer }: Handover,
  draft: Draft,
  operator: Uint8Array,
  { ceremonyMs, drainMs, signal, onNews }: ChangeOptions,
): Promise<OpenCeremony> {
  const { roster } = cluster;
  return generatePoolKey({
    ...{ clusterDir: cluster.dir, operator, dialer, signal, onNews },
    auditors: listOf(draft),
    threshold: quorum({ auditors: draft.auditors.length, faults: draft.policy.faults }),
    epoch: roster.terms.epoch + 1,
    predecessor: roster.id,
    deadlineMs: ceremonyMs + drainMs,
  });
}

async function sign(
  { cluster, nonces }: Handover,
  draft: Draft,
  operator: Uint8Array,
  keys?: OpenCeremony,
): Promise<MembershipBundle> {
  const { terms: old, id } = cluster.roster;
  const { agents, edges, policy } = draft;
  const terms: RosterSpec = {
    ...{ ...old, version: WIRE_VERSION, epoch: old.epoch + 1, predecessor: id, agents, edges, policy },
    seed: keys?.seed ?? toHex(randomBytes(32)),
    ...(keys && {
      poolKey: keys.poolKey,
      auditors: auditorsOf({ auditors: listOf(draft) }, keys),
    }),
  };
  const endorsements = await keys?.endorse(terms);
  const signer = ed25519Signer(operator);
  return {
    roster: await signRoster(terms, signer, { after: cluster.chain, endorsements }),
    directory: signDirectory(rosterId(terms), { ...draft, resumes: nonces }, signer),
  };
}
