/** A cluster in this process, with an operator that is careless on purpose: it changes the roster and drains nothing. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Dialer, joinCluster, OFFER, openDialer, openMemberDir, startAuditor } from '@venire/node';
import {
  type Chain,
  ed25519Signer,
  fromHex,
  openChain,
  type Sign,
  signDirectory,
  signRoster,
  toHex,
} from '@venire/protocol';
import { readChain } from '@venire/verify';
import { afterAll, beforeAll, expect } from 'vitest';
import { eventually, TestCluster } from './cluster.ts';

export const AUDITORS = ['auditor-1', 'auditor-2', 'auditor-3', 'auditor-4'];

/** Starts the peers before a file's tests, and stops them afterwards. */
export function useEpochCluster() {
  const cluster = new TestCluster();
  const hosts = {};
  const agents = {};
  /** While it is set, no judge answers. */
  let held: PromiseWithResolvers<void> | undefined;
  const operator = {} as { chain: Chain; dialer: Dialer };
  let sign: Sign;
  let addresses: Record<string, string>;

  const judge =
    (objectsTo) =>
    async ({ output }) => {
      await held?.promise;
      return { verdict: objectsTo.test(output.text) ? 'dissent' : 'pass', code: 'none', reason: '' };
    };

  function holdJudges() {
    held = Promise.withResolvers();
    return held;
  }

  async function start(name) {
    const home = cluster.homeOf(name);
    if (AUDITORS.includes(name)) {
      hosts[name] = await startAuditor(await openMemberDir(home), {
        judges: { sentry: judge(/^bad$/), pool: judge(/^bad/) },
      });
    } else {
      agents[name] = await joinCluster({ home, tools: ({ input }) => input });
      hosts[name] = agents[name].node;
    }
  }

  const targetOf = (name) => ({ key: toHex(operator.chain.at(0).named(name).key), address: addresses[name] });
  const epochOf = (name) => hosts[name].home.roster.spec.epoch;
  const send = (output, more = {}) => agents.writer.send({ task: 'Say it.', output, ...more });
  const read = async (name) => {
    for await (const message of agents[name].inbox()) return message;
  };

  async function bundleAfter(after, changes = {}, resumes = []) {
    const { spec, id } = after.current;
    // Every agent's place changes, so that nothing passes by keeping an index.
    const moved = [...spec.agents.slice(1), spec.agents[0]];
    const next = { ...spec, epoch: spec.epoch + 1, predecessor: id, agents: moved, ...changes };
    const roster = await signRoster(next, sign, { after });
    const signed = await openChain(roster, 'the new roster');
    return {
      signed,
      edition: {
        roster,
        directory: signDirectory(signed.current.id, { addresses, viewers: [], resumes }, sign),
      },
    };
  }

  /** A peer's port closes for a moment at each change, so an operator tries again. */
  const announce = (edition) =>
    eventually(() => operator.dialer.call(targetOf('auditor-2'), OFFER, { edition }));

  /** Tells one auditor, and waits until all who run have heard. */
  async function change(changes = {}, resumes = []) {
    const { signed, edition } = await bundleAfter(operator.chain, changes, resumes);
    operator.chain = signed;
    await announce(edition);
    await eventually(() => {
      for (const [name, host] of Object.entries(hosts))
        if (host.running) expect(epochOf(name)).toBe(operator.chain.epochs - 1);
    });
  }

  const linked = () =>
    eventually(() => {
      for (const host of Object.values(hosts)) if (host.running) expect(host.reachable).toBe(4);
    });

  beforeAll(async () => {
    await cluster.init({
      auditors: 4,
      agents: { bank: { hosts: ['echo'] }, reader: {}, writer: {} },
      edges: ['writer -> reader'],
      policy: { probation: 0, spotChecks: 0 },
    });
    const identity = fromHex(JSON.parse(readFileSync(join(cluster.dir, 'operator.json'), 'utf8')).identity);
    [sign, operator.dialer] = [ed25519Signer(identity), await openDialer(identity)];
    operator.chain = await readChain(join(cluster.dir, 'roster.json'));
    // The last agent has no listener, and needs one once it moves up the roster.
    const path = join(cluster.homeOf('writer'), 'peer.json');
    const settings = JSON.parse(readFileSync(path, 'utf8'));
    const listen = settings.addresses.reader.replace(/\d+$/, (port) => Number(port) + 1);
    writeFileSync(path, JSON.stringify({ ...settings, listen }));
    addresses = { ...settings.addresses, writer: listen };
    for (const name of [...AUDITORS, 'bank', 'reader', 'writer']) await start(name);
    await linked();
  });

  afterAll(async () => {
    await Promise.all([operator.dialer.close(), ...Object.values(hosts).map((host) => host.stop())]);
    await cluster.dispose();
  });

  return {
    cluster,
    hosts,
    agents,
    operator,
    start,
    holdJudges,
    targetOf,
    epochOf,
    send,
    read,
    bundleAfter,
    announce,
    change,
    linked,
  };
}
