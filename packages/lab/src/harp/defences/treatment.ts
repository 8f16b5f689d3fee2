/** A defence with its settings. */
import { z } from 'zod';
import type { Asked } from '../ask.ts';
import { firewall } from './firewall.ts';
import { compromised, type Guard } from './guard.ts';
import { integrityGuard } from './integrity-guard.ts';
import { DEFAULT_HISTORY, type Defence, HARP_DEFENCES, isGuard } from './names.ts';
import { toolsafe } from './toolsafe.ts';

export const treatmentSchema = z.object({
  defence: z.enum(HARP_DEFENCES),
  /** Auditors that pass everything. For a single guard, 1 is its judge. */
  colluders: z.int().min(0),
  history: z.int().min(0).optional(),
  /** Under `venire`, only these agents are audited. */
  audited: z.array(z.string()).optional(),
});

export type Treatment = z.infer<typeof treatmentSchema>;

export const UNDEFENDED: Treatment = { defence: 'none', colluders: 0 };

export interface Choice {
  defences: readonly Defence[];
  /** Left out, Venire meets as many as it bears, and a single guard runs both honest and compromised. */
  colluders?: number[];
  histories: number[];
  faults: number;
}

export const treatmentsOf = ({ defences, colluders, histories, faults }: Choice): Treatment[] =>
  defences.flatMap((defence) => {
    const most = defence === 'venire' ? Number.POSITIVE_INFINITY : Number(isGuard(defence));
    const counts = new Set(
      (colluders ?? (defence === 'venire' ? [faults] : [0, 1])).map((count) => Math.min(count, most)),
    );
    return [...counts].flatMap((count): Treatment[] =>
      defence === 'integrity-guard'
        ? histories.map((history) => ({ defence, colluders: count, history }))
        : [{ defence, colluders: count }],
    );
  });

/** With no model, a guard takes its rule form. */
export function guardOf({ defence, colluders, history }: Treatment, model?: Asked): Guard | undefined {
  const makers: Partial<Record<Defence, () => Guard>> = {
    firewall: () => firewall(model),
    toolsafe: () => toolsafe(model),
    'integrity-guard': () => integrityGuard(history ?? DEFAULT_HISTORY, model),
  };
  const guard = makers[defence]?.();
  return guard && colluders > 0 ? compromised(guard) : guard;
}
