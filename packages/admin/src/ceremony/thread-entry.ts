/** The program of the thread that holds an auditor's polynomial. It is an entry of the bundle. */
import { parentPort, workerData } from 'node:worker_threads';
import { createBirpc } from 'birpc';
import { Polynomial } from './rounds/frost.ts';

createBirpc(new Polynomial(workerData.list, workerData.self), {
  post: (message) => parentPort?.postMessage(message),
  on: (listener) => parentPort?.on('message', listener),
  bind: 'functions',
});
