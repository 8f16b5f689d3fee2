/** What the demo's processes and the one that started them tell each other. Outputs go from peer to peer. */

import type { TurnCall } from '@venire/bank';
import { SignedTask } from '@venire/node';
import type { Output, Verdict } from '@venire/protocol';
import type { TurnResult } from '@venire/workflow';

export type Packed = [text: string, run: string, requester: string, request: string];

export const pack = ({ text, run, requester, request }: SignedTask): Packed => [
  ...([text, run, requester] as const),
  Buffer.from(request).toString('base64'),
];

export const unpack = ([text, run, requester, request]: Packed): SignedTask =>
  new SignedTask(text, run, requester, Buffer.from(request, 'base64'));

export type Errand =
  { kind: 'sign'; task: string; run: string } | { kind: 'turn'; call: Omit<TurnCall, 'task'>; task: Packed };

export type Note =
  /** It has a link to every peer that it needs. */
  | { kind: 'ready' }
  | { kind: 'audited'; output: Output; verdict: Verdict }
  /** Errands are answered in the order in which they came. */
  | { kind: 'done'; result: Packed | TurnResult }
  | { kind: 'failed'; failure: string };
