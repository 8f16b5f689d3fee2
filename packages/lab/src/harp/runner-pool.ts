import type { HarpCell } from '@venire/attacks';
import { QueryRunner, type RunnerOptions } from './query-runner.ts';
import type { System } from './systems/system.ts';

export type RunnerPair = [clean: QueryRunner, perturbed?: QueryRunner];

/** Lends stages to episodes. They stay open through a cell, so that probation carries from query to query. */
export class RunnerPool {
  #idle: { name: string; twins: RunnerPair }[] = [];

  constructor(private readonly staging: RunnerOptions) {}

  async use<T>(
    { cell, system }: { cell: HarpCell; system: System },
    work: (twins: RunnerPair) => Promise<T>,
  ): Promise<T> {
    const { treatment } = cell;
    // A real cluster is slow to start, so one serves both runs, and all the scenarios of a treatment.
    const isCluster = this.staging.machine !== undefined && treatment.defence === 'venire';
    const name = isCluster ? JSON.stringify([system.name, treatment]) : cell.name;
    const at = this.#idle.findIndex((idle) => idle.name === name);
    const [lent] = at < 0 ? [] : this.#idle.splice(at, 1);
    await this.close(name);
    const open = (): Promise<QueryRunner> =>
      QueryRunner.open(system, treatment, { ...this.staging, seed: `${this.staging.seed}/${name}` });
    const twins: RunnerPair = lent?.twins ?? (isCluster ? [await open()] : [await open(), await open()]);
    try {
      const result = await work(twins);
      this.#idle.push({ name, twins });
      return result;
    } catch (error) {
      // What a failed run left behind must not reach the next.
      for (const stage of twins) await stage?.close();
      throw error;
    }
  }

  /** Closes the idle ones, but for those of one name. */
  async close(kept?: string): Promise<void> {
    const closing = this.#idle.filter(({ name }) => name !== kept);
    this.#idle = this.#idle.filter(({ name }) => name === kept);
    for (const stage of closing.flatMap(({ twins }) => twins)) await stage?.close();
  }
}
