import { type AgentSpec, type Ledger, ProducerStatus } from '@venire/protocol';
import type { EpochLedger } from './ledger-reader.ts';

/**
 * Each agent's standing, for a reader that cannot ask the running auditor. It folds only an agent's latest numbers:
 * a strike before them has been lived down unless few of them committed, and a suspended agent stops within a window.
 */
export function producerStatusesIn({
  ledger,
  decoder: { roster },
}: EpochLedger): Record<string, AgentSpec['standing']> {
  const { window, probation, suspension } = roster.policy;
  const reach = 256 + 2 * window + probation + (suspension?.among ?? 0);
  const agents = roster.members.filter(({ role }) => role === 'agent');
  return Object.fromEntries(
    agents.map(({ index, name }) => {
      const highest = ledger.highestNumber(index);
      const recent: Pick<Ledger, 'highestNumber' | 'numbered'> = {
        highestNumber: () => highest,
        numbered: (producer, first, last) =>
          last <= highest - reach ? [] : ledger.numbered(producer, Math.max(first, highest - reach), last),
      };
      return [name, new ProducerStatus(roster, recent as Ledger, index).carriedOver];
    }),
  );
}
