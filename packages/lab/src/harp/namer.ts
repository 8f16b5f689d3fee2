/** The name of a treatment in the terminal and in reports. */
import type { HarpSettings, Treatment } from '@venire/attacks';
import type { HarpRow } from './scoring/rows.ts';

type Named = Treatment & Pick<HarpRow, 'judge'>;

export function treatmentNamer({ treatments }: HarpSettings): (treatment: Named) => string {
  const isSwept = new Set(treatments.flatMap(({ history }) => history ?? [])).size > 1;
  return ({ defence, colluders, history, judge, audited }) => {
    if (audited) return `venire on ${audited.join(', ')}`;
    if (defence === 'venire') return `venire, ${colluders} colluding`;
    const form = judge === undefined ? '' : ` (${judge === 'rules' ? 'rule form' : judge})`;
    const steps = isSwept && history !== undefined ? `, history ${history}` : '';
    return `${defence}${form}${steps}${colluders > 0 ? ', compromised' : ''}`;
  };
}
