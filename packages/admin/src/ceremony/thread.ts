/**
 * A large pool's rounds take longer than a link's heartbeat, so they run off the auditor's event loop.
 * Ending the thread also frees its whole heap, which is the nearest that JavaScript comes to erasing a bigint.
 */
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { CeremonyList } from './rounds/list.ts';
import type { AsyncPolynomial } from './rounds/participant.ts';

const ENTRY = 'ceremony-thread.js';

/** It takes one step at a time. */
export function polynomialInThread(list: CeremonyList, self: number): AsyncPolynomial {
  const worker = new Worker(new URL(ENTRY, import.meta.url), { workerData: { list, self } });
  const ended = new AbortController();
  worker.on('error', (error) => ended.abort(error));
  worker.unref();

  async function take<Result>(step: string, input?: unknown): Promise<Result> {
    worker.postMessage({ step, input });
    const [result] = await once(worker, 'message', { signal: ended.signal }).catch(() => {
      throw ended.signal.reason;
    });
    return result;
  }

  async function wipe(): Promise<void> {
    ended.abort(new Error('The thread was ended.'));
    await worker.terminate();
  }

  return {
    commit: () => take('commit'),
    deal: (commitments) => take('deal', commitments),
    combine: (shares) =>
      take<Awaited<ReturnType<AsyncPolynomial['combine']>>>('combine', shares).finally(wipe),
    wipe,
  };
}
