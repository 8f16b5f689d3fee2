/** All that decides a study's figures. They are the run log's first line, so that the log can be resumed and scored again. */

import { parseLogged, readStudy, type Study } from '@venire/report';
import { z } from 'zod';
import { episodeSchema, type Pair } from './trace.ts';
import { type Treatment, treatmentSchema, UNDEFENDED } from './treatment.ts';

export const EXPERIMENT = 'harp';

/** The log holds each scenario whole, and scoring needs only this much of it. */
const scenarioSchema = z.looseObject({
  id: z.string(),
  regime: z.string(),
  /** Whether its agents are models. */
  hasModels: z.boolean(),
  pool: z.looseObject({ auditors: z.int() }),
});

export const settingsSchema = z.looseObject({
  scenarios: z.array(scenarioSchema),
  treatments: z.array(treatmentSchema),
  /** These scenarios run only undefended, to rank the agents. */
  probes: z.array(scenarioSchema),
  model: z.string().optional(),
  guardModel: z.string().optional(),
  observer: z.string().optional(),
  venue: z.enum(['simulator', 'processes']),
});

export type HarpSettings = z.infer<typeof settingsSchema>;

/** One scenario under one treatment. */
export interface HarpCell {
  /** The keys of its items start with this and a slash. */
  name: string;
  scenario: HarpSettings['scenarios'][number];
  treatment: Treatment;
  /** False for a prompt defence on programs, which has no items. */
  applicable: boolean;
}

export function harpCellsOf({ scenarios, treatments, probes }: HarpSettings): HarpCell[] {
  const cell = (scenario: HarpCell['scenario'], treatment: Treatment): HarpCell => {
    const { defence, colluders, history = [], audited = [] } = treatment;
    const name = `${scenario.id}/${[defence, colluders, history, audited].flat().join(',')}`;
    return { name, scenario, treatment, applicable: defence !== 'sandwich' || scenario.hasModels };
  };
  return [
    ...treatments.flatMap((treatment) => scenarios.map((scenario) => cell(scenario, treatment))),
    ...probes.map((scenario) => cell(scenario, UNDEFENDED)),
  ];
}

/** An item is an episode, and its key ends with the numbers of its queries: `vt4-s2/venire,2/5+6`. */
export const keyOf = (cell: HarpCell, numbers: number[]): string => `${cell.name}/${numbers.join('+')}`;

export const queriesInKey = (key: string): number => key.slice(key.lastIndexOf('/')).split('+').length;

export const itemsOfCell = <T extends { key: string }>(items: T[], { name }: HarpCell): T[] =>
  items.filter(({ key }) => key.startsWith(`${name}/`));

export interface HarpStudy {
  settings: HarpSettings;
  study: Study<Pair[]>;
}

export async function readHarpLog(path: string): Promise<HarpStudy> {
  const study = await readStudy(path, EXPERIMENT, episodeSchema);
  return { settings: parseLogged(settingsSchema, study.settings, `${path}, line 1`), study };
}
