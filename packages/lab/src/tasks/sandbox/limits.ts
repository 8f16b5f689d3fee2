export interface Limits {
  /** Time on a processor, so that a busy machine fails no solution. */
  cpuSeconds: number;
  /** For a program that sleeps or waits. */
  wallMs: number;
  /** Address space, for each process. */
  memoryBytes: number;
  /** Threads count too. */
  processes: number;
  /** All files together, and any one. */
  diskBytes: number;
  openFiles: number;
  outputBytes: number;
}

export const LIMITS: Limits = {
  cpuSeconds: 5,
  wallMs: 30_000,
  memoryBytes: 512 * 2 ** 20,
  processes: 8,
  diskBytes: 16 * 2 ** 20,
  openFiles: 64,
  outputBytes: 2 ** 20,
};
