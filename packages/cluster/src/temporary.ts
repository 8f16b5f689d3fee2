import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Config } from './config/resolve.ts';
import type { Cluster } from './folder.ts';
import { initCluster } from './init.ts';
import { type Launcher, Processes } from './processes.ts';

/** How many names an unconfigured cluster keeps apart, so that one agent's probation is not another's. */
const GUEST_SEATS = 16;

/** A cluster that leaves nothing behind. It can be stopped at any moment, even before `init` has returned. */
export class TemporaryCluster {
  readonly dir = mkdtempSync(join(tmpdir(), 'venire-'));
  readonly processes: Processes;
  #initialised: Promise<unknown> = Promise.resolve();

  constructor(launcher: Launcher) {
    this.processes = new Processes(launcher);
  }

  init(config: Config): Promise<Cluster> {
    const cluster = initCluster(this.dir, config, GUEST_SEATS);
    this.#initialised = cluster.catch(() => {});
    return cluster;
  }

  async stop(): Promise<void> {
    await Promise.all([this.processes.stop(), this.#initialised]);
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 3 });
  }
}
