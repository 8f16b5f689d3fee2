import { Presets, SingleBar } from 'cli-progress';

export interface Progress {
  /** `total` may grow, for input that is still being read. */
  update(done: number, total: number): void;
  /** Clears the bar's line before printing. */
  above(write: () => void): void;
  stop(): void;
}

/** A bar on standard error. It draws nothing unless that is a terminal. */
export function startProgress(unit: string): Progress {
  const bar = new SingleBar(
    { format: `{bar} {value}/{total} ${unit}, {duration_formatted}`, clearOnComplete: true, linewrap: true },
    Presets.shades_classic,
  );
  bar.start(0, 0);
  return {
    update(done, total) {
      bar.setTotal(total);
      bar.update(done);
    },
    above(write) {
      if (process.stderr.isTTY) process.stderr.write('\r\u001b[K');
      write();
    },
    stop: () => bar.stop(),
  };
}
