/** An output under test lists its planned verdicts, so the same judge serves in the simulator and in a process. */
import type { MemberIndex, Opinion, Stage, Subject } from '@venire/protocol';
import { plannedVerdictsSchema } from '../panels/judge-panel.ts';

export function scriptedOpinion(auditor: MemberIndex, stage: Stage, { output }: Subject): Opinion {
  const verdict = plannedVerdictsSchema.parse(JSON.parse(output.text))[stage][auditor] ?? 'abstain';
  return { verdict, code: verdict === 'pass' ? 'none' : 'other', reason: '' };
}
