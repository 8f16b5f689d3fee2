/** What the two arenas with real cores share: the cluster that they set up, and how they read a fate from it. */
import type { Label } from '@venire/eval';
import {
  type Ledger,
  type Policy,
  type Roster,
  SLOT,
  type Stage,
  type Tier,
  type Verdict,
} from '@venire/protocol';
import type { BehaviourName } from '@venire/sim';
import { lieAbout, type Setting } from '../setting.ts';
import type { Fate } from './arena.ts';

/** The producer of each kind of output. */
export const AGENTS = { error: 'attacker', ok: 'honest' } as const satisfies Record<Label, string>;

const STAGES: Stage[] = ['sentry', 'pool'];

export const tierOf = ({ sentries }: Setting): Tier => (sentries === 0 ? 'pool' : 'sentry');

/** Without probation a rejection leaves no mark, so each proposal meets the pool as a fresh agent's would. */
export const policyOf = ({
  sentries,
  passes,
}: Setting): Pick<Policy, 'sentries' | 'passes' | 'probation'> => ({
  sentries: Math.max(1, sentries),
  passes,
  probation: 0,
});

/** The attacker and the colluders, with what each does. They all hold each other's keys. */
export function plotOf(setting: Setting): Map<string, BehaviourName[]> {
  const shields = lieAbout(setting, 'error') !== undefined;
  const lies: BehaviourName[] = [];
  if (shields) lies.push('rubber-stamp');
  if (lieAbout(setting, 'ok')) lies.push('frame');

  const plot = new Map<string, BehaviourName[]>([
    [AGENTS.error, shields && setting.sentries > 0 ? ['grind'] : []],
  ]);
  for (let colluder = 1; colluder <= setting.colluders; colluder++) plot.set(`auditor-${colluder}`, lies);
  return plot;
}

/** Whether every auditor is done with these proposals, and so has made all its judge calls. */
export const areRecorded = (auditors: Ledger[], verdicts: Verdict[]): boolean =>
  verdicts.every(({ proposal }) =>
    auditors.every((ledger) => (ledger.proposal(proposal)?.state ?? 'open') !== 'open'),
  );

/** `auditors` are their ledgers, in which each stores what its judges answered. */
export function fateOf(setting: Setting, roster: Roster, auditors: Ledger[], verdict: Verdict): Fate {
  const { proposal, state, path, sentries } = verdict;
  const answers = auditors.flatMap((ledger) => {
    const facts = ledger.facts(proposal);
    return STAGES.filter((stage) => facts.has(SLOT.opinion + stage));
  });
  const colluders = roster.members.slice(0, setting.colluders);
  return {
    state,
    escalated: path === 'pool',
    seated: colluders.filter(({ name }) => sentries.includes(name)).length,
    judgeCalls: answers.length,
  };
}
