/** Who joins or leaves the roster because the file has changed. What a `venire roster` command did is left standing. */
import { DEFAULT_AGENT } from '@venire/config';
import type { Layout } from '../cluster-record.ts';
import type { Cluster } from '../folder.ts';

export interface Joiner {
  name: string;
  role: 'auditor' | 'agent';
}

export interface MemberChanges {
  joining: Joiner[];
  leaving: string[];
  /** Where the file and the roster differ by a command. */
  notes: string[];
}

const namesOf = (members: { name: string }[]): string[] => members.map(({ name }) => name);

/** `before` is the file as it was last applied. */
export function memberChangesOf(cluster: Cluster, before: Layout, now: Layout): MemberChanges {
  const { auditors, agents } = cluster.roster.terms;
  const seated = namesOf(auditors);
  const pool =
    typeof now.auditors === 'number'
      ? byCount(cluster, before.auditors, now.auditors)
      : byName(
          cluster,
          'auditor',
          seated,
          Array.isArray(before.auditors) ? before.auditors : seated,
          now.auditors,
        );
  const others = byName(cluster, 'agent', namesOf(agents), before.agents, now.agents);
  return {
    joining: [...pool.joining, ...others.joining],
    leaving: [...pool.leaving, ...others.leaving],
    notes: [...pool.notes, ...others.notes],
  };
}

function byName(
  cluster: Cluster,
  role: Joiner['role'],
  held: string[],
  before: string[],
  now: string[],
): MemberChanges {
  const absent = now.filter((name) => !held.includes(name));
  const unlisted = held.filter((name) => !now.includes(name));
  const stayOut = absent.filter(
    (name) => before.includes(name) && (name === DEFAULT_AGENT || wasMember(cluster, name)),
  );
  // A file that lists no agent leaves them to the cards.
  const noted = (names: string[]): string[] =>
    now.join() === DEFAULT_AGENT ? [] : names.filter((name) => name !== DEFAULT_AGENT);
  return {
    joining: absent.filter((name) => !stayOut.includes(name)).map((name) => ({ name, role })),
    leaving: unlisted.filter((name) => before.includes(name)),
    notes: [
      ...noted(stayOut).map(
        (name) =>
          `${name} was removed by "venire roster", and stays out. Take it out of the file, or add it with "venire roster add".`,
      ),
      ...noted(unlisted.filter((name) => !before.includes(name))).map(
        (name) =>
          `${name} is not in the file, and stays as it is. List it there, or remove it with "venire roster remove".`,
      ),
    ],
  };
}

function byCount({ roster, chain }: Cluster, before: Layout['auditors'], count: number): MemberChanges {
  const seated = namesOf(roster.terms.auditors);
  if (before === count) {
    const resized = seated.length !== count && seated.length !== chain.at(0).auditors.length;
    const note = `"venire roster" has made the pool ${seated.length} auditors, and it stays so. Write "auditors: ${seated.length}" in the file.`;
    return { joining: [], leaving: [], notes: resized ? [note] : [] };
  }
  const joining: Joiner[] = [];
  for (let number = seated.length + 1; seated.length + joining.length < count; number++) {
    if (!roster.named(`auditor-${number}`)) joining.push({ name: `auditor-${number}`, role: 'auditor' });
  }
  return { joining, leaving: seated.slice(count), notes: [] };
}

const wasMember = ({ chain }: Cluster, name: string): boolean =>
  chain.rosters.some((roster) => roster.named(name));

/** For a folder that does not remember its file. Nobody leaves on a guess, but the stand-in for the first named agents. */
export function presumedLayout(cluster: Cluster, now: Layout, countIsWritten: boolean): Layout {
  const known = (names: string[]): string[] => names.filter((name) => wasMember(cluster, name));
  const agents = known(now.agents);
  const founders = cluster.chain.at(0).auditors.length;
  const count = countIsWritten ? founders : now.auditors;
  return {
    auditors: Array.isArray(now.auditors) ? known(now.auditors) : count,
    agents:
      agents.length === 0 && (cluster.hasDefaultAgents || now.agents.includes(DEFAULT_AGENT))
        ? [DEFAULT_AGENT]
        : agents,
    firstPort: now.firstPort,
  };
}
