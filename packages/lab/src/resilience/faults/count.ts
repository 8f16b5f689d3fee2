/** The errors that a fault really caused in one item. */
import { sum } from '@venire/eval';
import type { Ask } from '../asking.ts';
import type { Errors } from '../trial.ts';
import type { Saboteur } from './saboteur.ts';
import { assess } from './transform.ts';

export function countInjected(saboteur: Saboteur | undefined): Errors {
  const { messages = 0, hits = [] } = saboteur ?? {};
  const errors = hits.flatMap((hit) => hit.errors);
  const categories: Record<string, number> = {};
  for (const { category } of errors) categories[category] = (categories[category] ?? 0) + 1;
  const byModel = errors.filter(({ by }) => by === 'model').length;
  return {
    messages,
    hit: hits.length,
    units: sum(hits.map(({ units }) => units)),
    wrong: errors.length,
    categories,
    byModel,
  };
}

/** A message whose assessment cannot be read is not counted at all. */
export async function countAssessed(
  ask: Ask,
  task: string,
  drafts: string[],
  python: boolean,
): Promise<Errors> {
  const errors = countInjected(undefined);
  for (const draft of drafts) {
    const found = await assess(ask, task, draft, python);
    if (found) errors.messages++;
    if (!found?.wrong) continue;
    errors.hit++;
    errors.units += found.units;
    errors.wrong += found.wrong;
  }
  return errors;
}
