/** Who joins or leaves the roster because the file has changed. What a `venire roster` command did is not undone. */
import { DEFAULT_AGENT } from '@venire/config';
import type { Member } from '@venire/protocol';
import type { Layout } from '../cluster-record.ts';
import { type Cluster, namesOf } from '../folder.ts';

export interface MemberChanges {
  joining: Pick<Member, 'name' | 'role'>[];
  leaving: string[];
  /** The differences between the file and the roster that a command has made. */
  notes: string[];
}

/** `before` is the layout of the file when it was last applied. */
export function memberChangesOf(cluster: Cluster, before: Layout, now: Layout): MemberChanges {
  const auditorsBefore = Array.isArray(before.auditors)
    ? before.auditors
    : namesOf(cluster.roster.spec.auditors);
  const auditors = Array.isArray(now.auditors)
    ? byName(cluster, 'auditor', auditorsBefore, now.auditors)
    : byCount(cluster, before.auditors, now.auditors);
  const agents = byName(cluster, 'agent', before.agents, now.agents);
  return {
    joining: [...auditors.joining, ...agents.joining],
    leaving: [...auditors.leaving, ...agents.leaving],
    notes: [...auditors.notes, ...agents.notes],
  };
}

function byName(cluster: Cluster, role: Member['role'], before: string[], now: string[]): MemberChanges {
  const held = namesOf(cluster.roster.spec[`${role}s`]);
  const changes: MemberChanges = { joining: [], leaving: [], notes: [] };
  function note(name: string, text: string): void {
    // A file that lists no agent leaves the agents to the cards.
    if (name !== DEFAULT_AGENT && now.join() !== DEFAULT_AGENT) changes.notes.push(`${name} ${text}`);
  }
  for (const name of now.filter((one) => !held.includes(one))) {
    if (before.includes(name) && (name === DEFAULT_AGENT || wasMember(cluster, name)))
      note(
        name,
        'was removed by "venire roster", and stays out. Take it out of the file, or add it with "venire roster add".',
      );
    else changes.joining.push({ name, role });
  }
  for (const name of held.filter((one) => !now.includes(one))) {
    if (before.includes(name)) changes.leaving.push(name);
    else
      note(
        name,
        'is not in the file, and stays as it is. List it there, or remove it with "venire roster remove".',
      );
  }
  return changes;
}

function byCount({ roster, chain }: Cluster, before: Layout['auditors'], count: number): MemberChanges {
  const held = namesOf(roster.spec.auditors);
  if (before === count) {
    const resized = held.length !== count && held.length !== chain.at(0).auditors.length;
    const note = `"venire roster" has made the pool ${held.length} auditors, and it stays so. Write "auditors: ${held.length}" in the file.`;
    return { joining: [], leaving: [], notes: resized ? [note] : [] };
  }
  const joining: MemberChanges['joining'] = [];
  for (let number = held.length + 1; held.length + joining.length < count; number++) {
    if (!roster.named(`auditor-${number}`)) joining.push({ name: `auditor-${number}`, role: 'auditor' });
  }
  return { joining, leaving: held.slice(count), notes: [] };
}

const wasMember = ({ chain }: Cluster, name: string): boolean =>
  chain.rosters.some((roster) => roster.named(name));

/** Guesses the last layout of a folder that did not record it. Only the default agent can leave because of a guess. */
export function presumedLayout(cluster: Cluster, now: Layout, countIsWritten: boolean): Layout {
  const known = (names: string[]): string[] => names.filter((name) => wasMember(cluster, name));
  const agents = known(now.agents);
  const hadDefault = agents.length === 0 && (cluster.hasDefaultAgents || now.agents.includes(DEFAULT_AGENT));
  const count = countIsWritten ? cluster.chain.at(0).auditors.length : now.auditors;
  return {
    auditors: Array.isArray(now.auditors) ? known(now.auditors) : count,
    agents: hadDefault ? [DEFAULT_AGENT] : agents,
    firstPort: now.firstPort,
  };
}
