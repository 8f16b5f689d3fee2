import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const RESET = '/proc/self/clear_refs';
const SAMPLE_MS = 50;

/** The kernel's own high-water mark, since a collection's spike can fall between two samples. */
function exactPeak(): number {
  const kib = /^VmHWM:\s*(\d+) kB$/m.exec(readFileSync('/proc/self/status', 'utf8'))?.[1];
  writeFileSync(RESET, '5');
  return Number(kib) * 1024;
}

/** Returns a reader of the highest resident size, in bytes, since it was last read. */
export function watchPeak(): () => number {
  if (existsSync(RESET)) return exactPeak;
  let peak = 0;
  const sample = (): number => (peak = Math.max(peak, process.memoryUsage.rss()));
  setInterval(sample, SAMPLE_MS).unref();
  return () => {
    const highest = sample();
    peak = 0;
    return highest;
  };
}
