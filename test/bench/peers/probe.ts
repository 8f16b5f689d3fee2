/** Loaded ahead of each measured process, which is otherwise the one that users run. */
import { subscribe } from 'node:diagnostics_channel';
import { writeFileSync } from 'node:fs';
import type { Session } from 'node:inspector/promises';
import type { Socket } from 'node:net';
import { onBatch } from '../../../packages/node/src/monitor/channels.ts';
import { answer } from '../rig/calls.ts';
import { sum } from '../spread.ts';
import { watchPeak } from './memory.ts';

const sockets: Socket[] = [];
const messages: Record<string, number> = {};
const readPeak = watchPeak();
let peakBacklog = 0;
let session: Session | undefined;

for (const side of ['client', 'server'])
  subscribe(`net.${side}.socket`, (opened) => sockets.push((opened as { socket: Socket }).socket));

onBatch(({ backlog, sent }) => {
  peakBacklog = Math.max(peakBacklog, backlog);
  for (const [kind, copies] of sent) messages[kind] = (messages[kind] ?? 0) + copies;
});

answer('gauge', () => {
  const { user, system } = process.cpuUsage();
  const bytes = sum(sockets.map(({ bytesWritten }) => bytesWritten ?? 0));
  const memory = { residentBytes: process.memoryUsage.rss(), peakResidentBytes: readPeak() };
  const gauge = { cpuMs: (user + system) / 1000, messages, bytes, ...memory, peakBacklog };
  peakBacklog = 0;
  return gauge;
});

answer('profile', async (path) => {
  if (!session) {
    session = new (await import('node:inspector/promises')).Session();
    session.connect();
    await session.post('Profiler.enable');
  }
  if (path === null) await session.post('Profiler.start');
  else writeFileSync(path, JSON.stringify((await session.post('Profiler.stop')).profile));
  return null;
});
