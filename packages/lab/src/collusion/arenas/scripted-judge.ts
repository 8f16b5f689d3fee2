/** An output under test spells out its script, so the same honest judge serves in the simulator and in a process. */
import { type MemberIndex, type Opinion, type Stage, type Subject, VERDICTS } from '@venire/protocol';
import { z } from 'zod';
import type { Script } from '../panels/judge-panel.ts';

const verdicts = z.array(z.enum(VERDICTS));
const scriptSchema = z.object({ sentry: verdicts, pool: verdicts });

export const outputFor = (script: Script): string => JSON.stringify(script);

export function scriptedOpinion(auditor: MemberIndex, stage: Stage, { output }: Subject): Opinion {
  const verdict = scriptSchema.parse(JSON.parse(output.text))[stage][auditor] ?? 'abstain';
  return { verdict, code: verdict === 'pass' ? 'none' : 'other', reason: '' };
}
