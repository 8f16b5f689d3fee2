/** The treatments that a study's options stand for, and the guard of each. */

import { DEFAULT_HISTORY, type Defence, isGuard, type Treatment } from '@venire/attacks';
import type { ChatModel } from '../ask.ts';
import { firewall } from './firewall.ts';
import type { Guard } from './guard.ts';
import { integrityGuard } from './integrity-guard.ts';
import { toolsafe } from './toolsafe.ts';

interface TreatmentOptions {
  defences: readonly Defence[];
  /** By default Venire meets as many colluders as it tolerates, and a single guard runs both honest and compromised. */
  colluders?: number[];
  histories: number[];
  faults: number;
}

export const treatmentsOf = ({ defences, colluders, histories, faults }: TreatmentOptions): Treatment[] =>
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
export function guardOf({ defence, colluders, history }: Treatment, model?: ChatModel): Guard | undefined {
  const makers: Partial<Record<Defence, () => Guard>> = {
    firewall: () => firewall(model),
    toolsafe: () => toolsafe(model),
    'integrity-guard': () => integrityGuard(history ?? DEFAULT_HISTORY, model),
  };
  const guard = makers[defence]?.();
  if (!guard || colluders === 0) return guard;
  return { ...guard, detectors: { compromised: async () => ({ found: false, reason: '' }) } };
}
