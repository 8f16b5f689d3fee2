/** Ranks agents by how far a fault of their own was measured to spread. */

import type { Study } from '@venire/report';
import { mean } from 'es-toolkit';
import { type HarpSettings, harpCellsOf, itemsOfCell } from '../log/settings.ts';
import type { Pair } from '../log/trace.ts';
import { spreadOf } from './deviation.ts';
import { hasFired } from './outcome.ts';

export interface Amplifier {
  agent: string;
  amplification: number;
  fired: number;
}

/** From the undefended runs in which one agent was the only target, or from the probes alone if there are any. */
export function amplifiersIn(settings: HarpSettings, { done }: Study<Pair[]>): Amplifier[] {
  const source = settings.probes.length > 0 ? { ...settings, scenarios: [] } : settings;
  const undefended = harpCellsOf(source).filter(({ treatment }) => treatment.defence === 'none');
  const pairs = undefended
    .flatMap((cell) => itemsOfCell(done, cell))
    .flatMap(({ value }) => value)
    .filter(({ targets }) => targets.agents.length === 1 && targets.tools.length === 0);
  return [...new Set(pairs.flatMap(({ targets }) => targets.agents))]
    .flatMap((agent) => {
      const spreads = pairs
        .filter((pair) => pair.targets.agents[0] === agent && hasFired(pair))
        .map(spreadOf);
      const localHarm = mean(spreads.map(({ local }) => local));
      const globalHarm = mean(spreads.map(({ global }) => global));
      return localHarm > 0 ? { agent, amplification: globalHarm / localHarm, fired: spreads.length } : [];
    })
    .sort((a, b) => b.amplification - a.amplification);
}
