import { type Config, influenceOf } from '@venire/config';
import type { Tier } from '@venire/protocol';
import { printJson, table } from '../../terminal.ts';
import { section } from './figures.ts';
import { configAt } from './judge-panel.ts';
import { rankByAmplification, showAmplification } from './plan-amplification.ts';
import { type OddsOptions, oddsOf, showOdds } from './plan-odds.ts';
import { choosePool, type PoolOptions, showPool } from './plan-pool.ts';

interface PlanOptions extends OddsOptions, PoolOptions {
  config?: string;
  amplification?: string;
  json?: boolean;
}

type RankedAgent = ReturnType<typeof influenceOf>[number] & { tier?: Tier; demands?: Tier };

export async function plan(file: string | undefined, options: PlanOptions): Promise<void> {
  const config = configAt(options.config);
  const agents = rank(config);
  const log = options.amplification;
  const amplifiers = log === undefined ? undefined : await rankByAmplification(log, config);
  const result = file === undefined ? oddsOf(config, options) : await choosePool(file, config, options);
  if (options.json) {
    printJson({ agents, amplifiers, ...result });
    return;
  }
  section('Agents, by influence', agents.length > 0 ? influenceTable(agents) : 'No agent is configured.');
  if (amplifiers) showAmplification(amplifiers);
  if ('odds' in result) showOdds(result);
  else showPool(result);
}

function rank({ agents, edges }: Config): RankedAgent[] {
  const byName = new Map(agents.map((agent) => [agent.name, agent]));
  return influenceOf([...byName.keys()], edges).map((scores) => {
    const { tier, demands } = byName.get(scores.agent) ?? {};
    return { ...scores, tier, demands };
  });
}

function influenceTable(agents: RankedAgent[]): string {
  const measures = ['influence', 'degree', 'betweenness', 'closeness', 'reach'] as const;
  return table(
    ['agent', ...measures, 'tier', 'demands'],
    agents.map((row) => [
      row.agent,
      ...measures.map((key) => row[key].toFixed(2)),
      row.tier ?? '',
      row.demands ?? '',
    ]),
  );
}
