/** Builds the simulator's coalition from peers' folders, so that its behaviours run unchanged in a real process. */
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { type MemberDir, openMemberDir, readShare } from '@venire/node';
import { InputError, type MemberIndex, type Roster, type Secrets } from '@venire/protocol';
import { BEHAVIOURS, type BehaviourName, behavioursOf, Coalition, compromise, type Wrap } from '@venire/sim';

interface CompromisedPeer {
  wrap: Wrap;
  /** How often the behaviour has departed from the protocol, in all epochs. */
  timesFired(behaviour: string): number;
}

interface CompromiseOptions {
  behaviours: string[];
  /** The peers that it sides with, by name or by folder. It shares the keys of those whose folders are here. */
  friends: string[];
  /** Called the first time that each behaviour fires. */
  onFirstFire?(behaviour: string): void;
}

/** A friend on another machine is known only by name. */
type Friend = MemberDir | { name: string };

export async function compromisePeer(
  home: MemberDir,
  { behaviours, friends, onFirstFire }: CompromiseOptions,
): Promise<CompromisedPeer> {
  const names = behaviours.map((name) => behaviourFor(home, name));
  const allies = [home, ...(await Promise.all(friends.map((friend) => openFriend(home, friend))))];
  const coalitions: Coalition[] = [];
  const unfired = new Set(names);

  // This is called once for each epoch, because members' indexes and shares may differ in each.
  const wrap: Wrap = (core, deps) => {
    const coalition = coalitionOf(deps.signer.roster, allies);
    coalitions.push(coalition);
    const byzantine = compromise(coalition, names)(core, deps);
    return {
      step(input, nowMs) {
        const work = byzantine.step(input, nowMs);
        for (const name of unfired) if (coalition.fired[name] && unfired.delete(name)) onFirstFire?.(name);
        return work;
      },
    };
  };
  return { wrap, timesFired: (name) => coalitions.reduce((sum, { fired }) => sum + (fired[name] ?? 0), 0) };
}

function coalitionOf(roster: Roster, allies: Friend[]): Coalition {
  const members = new Map<MemberIndex, Secrets | undefined>();
  for (const friend of allies) {
    const member = roster.named(friend.name);
    if (!member || members.get(member.index)) continue;
    if ('dir' in friend) {
      const share = member.role === 'auditor' ? readShare(friend.dir, roster.spec.poolKey) : undefined;
      members.set(member.index, { identity: friend.identity, share });
    } else members.set(member.index, undefined);
  }
  return new Coalition(roster, members);
}

function behaviourFor({ self }: MemberDir, name: string): BehaviourName {
  const choices = behavioursOf(self.role);
  const chosen = choices.find((choice) => choice === name);
  if (chosen) return chosen;
  const problem = Object.hasOwn(BEHAVIOURS, name) ? `is not for an ${self.role}` : 'is not a behaviour';
  throw new InputError(`"${name}" ${problem}. For ${self.name}, choose from ${choices.join(', ')}.`);
}

async function openFriend({ roster, chain, dir }: MemberDir, friend: string): Promise<Friend> {
  // A friend that has been removed must not keep the others from starting again.
  const named = chain.rosters.some((one) => one.named(friend));
  const beside = join(dirname(resolve(dir)), friend);
  if (named && !(roster.named(friend) && existsSync(beside))) return { name: friend };
  const home = await openMemberDir(named ? beside : friend);
  if (home.chain.at(0).id === chain.at(0).id) return home;
  throw new InputError(`${home.dir} belongs to another cluster than ${dir}. Name friends from the same one.`);
}
