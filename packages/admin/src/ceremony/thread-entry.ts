/** The program of the thread that holds an auditor's polynomial. It is an entry of the bundle. */
import { parentPort, workerData } from 'node:worker_threads';
import { Polynomial } from './rounds/frost.ts';

const polynomial = new Polynomial(workerData.list, workerData.self);

parentPort?.on('message', ({ step, input }: { step: 'commit' | 'deal' | 'combine'; input: never }) =>
  parentPort?.postMessage(polynomial[step](input)),
);
