import { sum } from '../spread.ts';
import type { Gauge } from './calls.ts';

/** What all the processes spent together, and the most that any one of them held. */
export interface Usage {
  cpuMs: number;
  messages: Record<string, number>;
  bytes: number;
  /** These three leave out a process that hosts several peers. */
  residentMiB: number;
  peakResidentMiB: number;
  /** Inputs and frames that waited for one peer's core. */
  peakBacklog: number;
}

/** Each reading has a gauge for every process. */
export function usageBetween(
  before: Gauge[],
  readings: Gauge[][],
  isOnePeer: (index: number) => boolean,
): Usage {
  const after = readings.at(-1) ?? [];
  const spent = (read: (gauge: Gauge) => number): number => sum(after.map(read)) - sum(before.map(read));
  const most = (gauges: Gauge[], field: keyof Omit<Gauge, 'messages'>): number =>
    Math.max(...gauges.map((gauge) => gauge[field]));
  const peers = readings.map((gauges) => gauges.filter((_, index) => isOnePeer(index)));
  const kinds = [...new Set(after.flatMap(({ messages }) => Object.keys(messages)))];
  return {
    cpuMs: spent(({ cpuMs }) => cpuMs),
    messages: Object.fromEntries(kinds.map((kind) => [kind, spent(({ messages }) => messages[kind] ?? 0)])),
    bytes: spent(({ bytes }) => bytes),
    residentMiB: most(peers.at(-1) ?? [], 'residentBytes') / 2 ** 20,
    peakResidentMiB: most(peers.flat(), 'peakResidentBytes') / 2 ** 20,
    peakBacklog: most(peers.flat(), 'peakBacklog'),
  };
}

export function allUsage(parts: Usage[]): Usage {
  const each = (field: keyof Omit<Usage, 'messages'>): number[] => parts.map((part) => part[field]);
  const messages: Usage['messages'] = {};
  for (const [kind, count] of parts.flatMap((part) => Object.entries(part.messages)))
    messages[kind] = (messages[kind] ?? 0) + count;
  return {
    cpuMs: sum(each('cpuMs')),
    messages,
    bytes: sum(each('bytes')),
    residentMiB: each('residentMiB').at(-1) ?? Number.NaN,
    peakResidentMiB: Math.max(...each('peakResidentMiB')),
    peakBacklog: Math.max(...each('peakBacklog')),
  };
}
