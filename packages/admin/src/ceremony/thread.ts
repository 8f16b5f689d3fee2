/**
 * A large pool's rounds take longer than a link's heartbeat, so they run off the auditor's event loop.
 * Ending the thread also frees its whole heap, which is the nearest that JavaScript comes to erasing a bigint.
 */
import { Worker } from 'node:worker_threads';
import { type BirpcOptions, createBirpc } from 'birpc';
import type { Polynomial } from './rounds/frost.ts';
import type { CeremonyList } from './rounds/list.ts';
import type { AsyncPolynomial } from './rounds/participant.ts';

const ENTRY = 'ceremony-thread.js';

export function polynomialInThread(list: CeremonyList, self: number): AsyncPolynomial {
  const worker = new Worker(new URL(ENTRY, import.meta.url), { workerData: { list, self } });
  const channel: BirpcOptions<Polynomial> = {
    post: (message) => worker.postMessage(message),
    on: (listener) => worker.on('message', listener),
    timeout: -1,
  };
  const { commit, deal, combine, $close } = createBirpc<Polynomial>({}, channel);
  worker.on('error', $close);
  worker.unref();

  async function wipe(): Promise<void> {
    $close(new Error('The thread was ended.'));
    await worker.terminate();
  }

  return { commit, deal, combine: (shares) => combine(shares).finally(wipe), wipe };
}
