/** Turns peers' folders into the simulator's cabal, so that its behaviours run unchanged in a real process. */
import { dirname, join, resolve } from 'node:path';
import { type Home, openHome } from '@venire/peer';
import { InputError } from '@venire/protocol';
import { BEHAVIOURS, type BehaviourName, behavioursOf, Cabal, compromise, type Wrap } from '@venire/sim';

export interface Conspiracy {
  wrap: Wrap;
  /** How often each behaviour has departed from the protocol. */
  fired: Record<string, number>;
}

export interface Plot {
  behaviours: string[];
  /** The peers whose keys it shares: names of folders beside its own, or paths. */
  friends: string[];
  /** Called the first time that each behaviour fires. */
  onFirstFire?(behaviour: string): void;
}

export async function conspire(home: Home, { behaviours, friends, onFirstFire }: Plot): Promise<Conspiracy> {
  const names = behaviours.map((name) => behaviourFor(home, name));
  const homes = [home, ...(await Promise.all(friends.map((friend) => openFriend(home, friend))))];
  const cabal = new Cabal(home.roster, new Map(homes.map(({ self, secrets }) => [self.index, secrets])));
  const unfired = new Set(names);

  const wrap: Wrap = (core, equipment) => {
    const mole = compromise(cabal, names)(core, equipment);
    return {
      step(input, nowMs) {
        const work = mole.step(input, nowMs);
        for (const name of unfired) if (cabal.fired[name] && unfired.delete(name)) onFirstFire?.(name);
        return work;
      },
    };
  };
  return { wrap, fired: cabal.fired };
}

function behaviourFor({ self }: Home, name: string): BehaviourName {
  const choices = behavioursOf(self.role);
  const chosen = choices.find((choice) => choice === name);
  if (chosen) return chosen;
  const problem = Object.hasOwn(BEHAVIOURS, name) ? `is not for an ${self.role}` : 'is not a behaviour';
  throw new InputError(`"${name}" ${problem}. For ${self.name}, choose from ${choices.join(', ')}.`);
}

async function openFriend({ roster, dir }: Home, friend: string): Promise<Home> {
  const home = await openHome(roster.named(friend) ? join(dirname(resolve(dir)), friend) : friend);
  if (home.roster.id === roster.id) return home;
  throw new InputError(`${home.dir} belongs to another cluster than ${dir}. Name friends from the same one.`);
}
