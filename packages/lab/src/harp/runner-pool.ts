import type { HarpCell } from '@venire/attacks';
import { openRunner, type QueryRunner, type RunnerOptions } from './query-runner.ts';
import type { System } from './systems/system.ts';

type RunnerPair = [clean: QueryRunner, perturbed?: QueryRunner];

/** Lends runners to episodes. They stay open through a cell, so that probation carries from query to query. */
export class RunnerPool {
  #idle: { name: string; runners: RunnerPair }[] = [];

  constructor(private readonly options: RunnerOptions) {}

  async use<T>(
    { cell, system }: { cell: HarpCell; system: System },
    work: (runners: RunnerPair) => Promise<T>,
  ): Promise<T> {
    const { treatment } = cell;
    // A real cluster is slow to start, so one serves both runs, and all the scenarios of a treatment.
    const isCluster = this.options.machine !== undefined && treatment.defence === 'venire';
    const name = isCluster ? JSON.stringify([system.name, treatment]) : cell.name;
    const at = this.#idle.findIndex((idle) => idle.name === name);
    const [lent] = at < 0 ? [] : this.#idle.splice(at, 1);
    await this.close(name);
    const open = (): Promise<QueryRunner> =>
      openRunner(system, treatment, { ...this.options, seed: `${this.options.seed}/${name}` });
    const runners: RunnerPair = lent?.runners ?? (isCluster ? [await open()] : [await open(), await open()]);
    try {
      const result = await work(runners);
      this.#idle.push({ name, runners });
      return result;
    } catch (error) {
      // What a failed run left behind must not reach the next.
      for (const runner of runners) await runner?.close();
      throw error;
    }
  }

  /** Closes the idle runners, except those with the given name. */
  async close(kept?: string): Promise<void> {
    const closing = this.#idle.filter(({ name }) => name !== kept);
    this.#idle = this.#idle.filter(({ name }) => name === kept);
    for (const runner of closing.flatMap(({ runners }) => runners)) await runner?.close();
  }
}
