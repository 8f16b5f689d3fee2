/** The operator's dealings with the running peers during one change. */
import { setTimeout as sleep } from 'node:timers/promises';
import { type Dialer, isLocked, membershipBundleOf, type RemoteStatus, readHeartbeat } from '@venire/node';
import {
  assert,
  type Member,
  type MembershipBundle,
  messageOf,
  type Roster,
  toHex,
  UnavailableError,
} from '@venire/protocol';
import { askStatus, targetOf } from '../calls.ts';
import { type Cluster, openCluster } from '../folder.ts';
import { syncGatewayKeys } from '../gateway-dir.ts';
import { startAuditors } from '../lifecycle.ts';
import { storeBundle } from '../membership-bundle.ts';
import { Processes } from '../processes.ts';
import type { ChangeOptions } from './change.ts';
import type { Draft } from './draft.ts';
import { updateStopped } from './local-peers.ts';
import { type Drained, Pause } from './pause.ts';
import { offer, queryAuditors, serving } from './query-auditors.ts';
import { memberAt, placeStaged, stagingOf } from './staging.ts';

const TURN_MS = 60_000;
const LINK_MS = 15_000;
const POLL_MS = 200;
const OFFER_TRIES = 3;

const namesOf = (members: { name: string }[]): string => members.map(({ name }) => name).join(', ');

export class Handover {
  /** The last status of each auditor that has answered. */
  answers = new Map<string, RemoteStatus>();
  /** Every auditor is on this machine and none runs. They then run for the change, and are stopped again. */
  readonly #stopped: boolean;

  constructor(
    public cluster: Cluster,
    readonly dialer: Dialer,
    private readonly temporary: Processes,
    private readonly options: ChangeOptions,
  ) {
    const isHere = (auditor: Member): boolean =>
      cluster.isLocal(auditor) || stagingOf(cluster).peerDirs.some(({ name }) => name === auditor.name);
    this.#stopped =
      !isLocked(cluster.dir) &&
      cluster.auditors.every((one) => isHere(one) && !isLocked(cluster.homeOf(one)));
  }

  /** Takes any newer roster from the auditors, and finishes handing out ours. Says whether there was that to finish. */
  async catchUp(): Promise<boolean> {
    if (!this.#stopped) await this.#hearAll();
    const edition = membershipBundleOf(this.cluster);
    if (!edition || this.options.dryRun) return false;
    storeBundle(this.cluster.dir, edition);
    const { cluster } = this;
    const { epoch } = edition.roster;
    const behind = cluster.auditors.filter(({ name }) => (this.answers.get(name)?.epoch ?? -1) < epoch);
    const reached = behind.filter(({ name }) => this.answers.has(name));
    const unfinished =
      stagingOf(cluster).peerDirs.some(({ home }) => memberAt(cluster, home)) ||
      (reached.length > 0 && cluster.auditors.length - behind.length < cluster.roster.quorum);
    if (unfinished) this.options.onNews(`Finishing the change to epoch ${epoch}, which was cut short.`);
    if (unfinished && !this.#stopped) await this.#finish(edition);
    else {
      await Promise.all(reached.map((auditor) => offer(this.dialer, targetOf(cluster, auditor), edition, 1)));
      await this.#settleFolders(edition);
    }
    if (reached.length > 0)
      await this.#hear(cluster.auditors.filter(({ name }) => unfinished || this.answers.has(name)));
    return unfinished;
  }

  /** Starts what has to run for the change, and refuses unless a quorum answers, and all of `pool` that are members. */
  async muster(pool: Draft['auditors']): Promise<void> {
    const { cluster, temporary, options } = this;
    const { roster } = cluster;
    options.signal.throwIfAborted();
    // Or `up`, which refuses a file that differs from the roster, and `apply` could each wait for the other.
    const isShort =
      options.startsAuditors &&
      !isLocked(cluster.dir) &&
      cluster.auditorServices.some(({ home }) => !isLocked(home));
    if (this.#stopped || isShort) {
      options.onNews(
        this.#stopped
          ? 'The cluster is stopped. Its auditors run for the change, and stop again.'
          : 'The auditors here that are down run for the change, and stop again.',
      );
      await startAuditors(cluster, temporary).catch((error) => options.onNews(messageOf(error)));
    }
    await this.#hearStarting();
    // A silenced auditor counts: it decides nothing, but a new epoch is what it waits for.
    const count = [...this.answers.values()].filter((answer) => answer.roster === roster.id).length;
    const absent = cluster.auditors.filter(({ name }) => !this.answers.has(name));
    if (count < roster.quorum && !options.force) {
      const who = absent.length > 0 ? ` ${namesOf(absent)} did not answer.` : '';
      throw new UnavailableError(
        `Only ${count} of ${cluster.auditors.length} auditors answer in epoch ${roster.terms.epoch}, and a change needs ${roster.quorum}.${who} Start them. If they are lost, add --force: what is open then expires, and a newer roster that only they hold would be missed.`,
      );
    }
    const needed = absent.filter((auditor) => pool.some(({ key }) => key === toHex(auditor.key)));
    if (needed.length > 0) {
      throw new UnavailableError(
        `${namesOf(needed)} did not answer, and every auditor of the new roster has a part in its pool key. Start them, or remove them. Epoch ${roster.terms.epoch} goes on.`,
      );
    }
    await startAuditors(stagingOf(cluster), temporary);
  }

  /** Signed into the next epoch, each shows a silenced auditor that the epoch began after it came back. */
  get nonces(): string[] {
    return [...this.answers.values()].flatMap(({ nonce }) => nonce ?? []);
  }

  pause(): Pause {
    return this.#pauseOf(this.cluster.roster, this.cluster.auditors);
  }

  async drain(pause: Pause, signal: AbortSignal): Promise<Drained> {
    const { drainMs, onNews } = this.options;
    onNews('Pausing the cluster.');
    let saidAtMs = Date.now();
    const onOpen = (open: number): void => {
      if (open === 0 || Date.now() - saidAtMs < 2000) return;
      saidAtMs = Date.now();
      onNews(`Waiting for ${open} open ${open === 1 ? 'proposal' : 'proposals'}.`);
    };
    const drained = await pause.drain([...this.answers.keys()], { deadlineMs: drainMs, signal, onOpen });
    const { quorum } = this.cluster.roster;
    const hadQuorum = serving(this.cluster, this.answers).length >= quorum;
    if (hadQuorum && drained.reports.length < quorum && !this.options.force)
      throw new UnavailableError('The auditors lost their quorum during the pause. Nothing was signed.');
    return drained;
  }

  /** Returns, once a quorum is in the new epoch, the auditors that are not. */
  async handOut(edition: MembershipBundle): Promise<string[]> {
    const old = this.cluster;
    const cluster = await openCluster(old.dir);
    assert(cluster.roster.id === edition.directory.roster, 'the edition is stored');
    this.cluster = cluster;
    this.options.onNews(`Signed epoch ${edition.roster.epoch}. Handing it out.`);
    const staged = stagingOf(cluster).peerDirs.map(({ name }) => name);
    const leaving = old.auditors.filter(({ key }) => !cluster.roster.withKey(key));
    const staying = cluster.roster.members.filter(({ name }) => !staged.includes(name));
    const isExpected = (member: Member): boolean =>
      member.role === 'auditor' && (this.answers.has(member.name) || !old.roster.withKey(member.key));
    const offerTo = (from: Cluster, member: Member, tries = 1): Promise<boolean> =>
      offer(this.dialer, targetOf(from, member), edition, tries);
    // Most agents do not listen, and hear of it from the auditors. Nobody waits for one that may be frozen.
    const others = [
      ...leaving.map((auditor) => offerTo(old, auditor)),
      ...staying.filter((member) => !isExpected(member)).map((member) => offerTo(cluster, member)),
    ];
    const expected = staying.filter(isExpected);
    await Promise.all(expected.map((auditor) => offerTo(cluster, auditor, OFFER_TRIES)));
    if (this.#stopped) await this.temporary.stop();
    const placed = await this.#settleFolders(edition);
    if (this.#stopped) return [];
    await Promise.race([Promise.all(others), sleep(10 * POLL_MS)]);
    return this.#awaitQuorum([...expected, ...placed]);
  }

  /** The pause of the run that was cut short has lapsed, so the epoch before is drained again. */
  async #finish(edition: MembershipBundle): Promise<void> {
    const before = this.cluster.chain.at(edition.roster.epoch - 1);
    const running = this.cluster.auditors.filter(({ name }) => {
      const answer = this.answers.get(name);
      return answer?.phase === 'running' && answer.roster === before.id;
    });
    const pause = this.#pauseOf(before, running);
    try {
      const { drainMs: deadlineMs, signal } = this.options;
      await pause.drain(
        running.map(({ name }) => name),
        { deadlineMs, signal, onOpen() {} },
      );
      await pause.end();
      await this.handOut(edition);
    } catch (error) {
      await pause.lift();
      throw error;
    }
  }

  #pauseOf(roster: Roster, auditors: Member[]): Pause {
    return new Pause(
      this.dialer,
      roster,
      new Map(auditors.map((one) => [one.name, targetOf(this.cluster, one)])),
    );
  }

  /** Returns the auditors whose folders are new. */
  async #settleFolders(edition: MembershipBundle): Promise<Member[]> {
    const { cluster, options } = this;
    await updateStopped(cluster, edition, options.onNews);
    const placed = await placeStaged(cluster, edition);
    syncGatewayKeys(cluster);
    const auditors = cluster.auditors.filter(({ name }) => placed.some((one) => one.name === name));
    // An `up` that holds the cluster's folder starts them itself.
    if (this.#stopped || isLocked(cluster.dir)) return auditors;
    const lasting = new Processes(options.launcher, true);
    for (const auditor of auditors)
      void lasting
        .start(auditor.name, cluster.homeOf(auditor))
        .ended.then(({ message }) => options.onNews(message));
    return auditors;
  }

  async #awaitQuorum(expected: Member[]): Promise<string[]> {
    const { cluster } = this;
    const { quorum, id, terms } = cluster.roster;
    this.answers = new Map();
    const hasTurned = ({ name }: Member): boolean => this.answers.get(name)?.roster === id;
    const isLinked = ({ links }: RemoteStatus): boolean =>
      cluster.auditors.filter(({ name }) => links.includes(name)).length + 1 >= quorum;
    const startedMs = Date.now();
    for (; ; await sleep(POLL_MS)) {
      await this.#hear(expected);
      const waitedMs = Date.now() - startedMs;
      const ready = serving(cluster, this.answers).filter(isLinked);
      // A new auditor has first to start. One that has turned and stays unlinked may be lying.
      const patienceMs = expected.every(hasTurned) ? LINK_MS : TURN_MS;
      const patient = waitedMs < patienceMs && ready.length < expected.length;
      if (ready.length >= quorum && !patient) break;
      // With --force there may be fewer to expect than a quorum.
      if (expected.length < quorum && expected.every(hasTurned)) break;
      if (waitedMs < TURN_MS) continue;
      throw new UnavailableError(
        `Epoch ${terms.epoch} is signed and stored, but only ${ready.length} auditors are linked in it, and it needs ${quorum}. Start the others, and run this command again to finish.`,
      );
    }
    return cluster.auditors.filter((auditor) => !hasTurned(auditor)).map(({ name }) => name);
  }

  async #hearAll(): Promise<void> {
    const { cluster, answers } = await queryAuditors(this.cluster, this.dialer);
    if (cluster !== this.cluster)
      this.options.onNews(
        `The auditors are in epoch ${cluster.roster.terms.epoch}, which this folder had not seen.`,
      );
    [this.cluster, this.answers] = [cluster, answers];
  }

  /** A peer holds its folder a moment before it listens. */
  async #hearStarting(): Promise<void> {
    const { cluster, options } = this;
    const isStarting = (auditor: Member): boolean =>
      !this.answers.has(auditor.name) &&
      cluster.isLocal(auditor) &&
      !!readHeartbeat(cluster.homeOf(auditor))?.responsive;
    for (const deadlineMs = Date.now() + LINK_MS; Date.now() < deadlineMs; await sleep(POLL_MS)) {
      options.signal.throwIfAborted();
      await this.#hear(cluster.auditors.filter(isStarting));
      if (!cluster.auditors.some(isStarting)) return;
    }
  }

  async #hear(auditors: Member[]): Promise<void> {
    for (const [name, answer] of await askStatus(this.cluster, this.dialer, auditors))
      this.answers.set(name, answer);
  }
}
