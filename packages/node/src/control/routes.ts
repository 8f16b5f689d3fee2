/** The calls by which an operator changes the roster, and peers tell each other of it. */
import { hash, hex, membershipBundleSchema, uint } from '@venire/protocol';
import { z } from 'zod';
import { route } from './route.ts';

/** An operator that dies must not leave the cluster paused for long. */
const MAX_PAUSE_MS = 120_000;

const statusSchema = z.object({
  name: z.string(),
  /** Both are null for a candidate. */
  epoch: uint.nullable(),
  roster: hash.nullable(),
  phase: z.enum(['candidate', 'silent', 'running']),
  /** Only a silent auditor has one. It takes part in the first epoch whose directory lists this. */
  nonce: hex(32).optional(),
  links: z.array(z.string()),
  dropped: z.record(z.string(), z.number()),
  /** Proposals that it is still working on. */
  open: uint,
  /** It has stopped admitting, which is a moment after it is asked to. */
  paused: z.boolean(),
  /** An auditor's view of each agent. */
  standings: z.record(z.string(), z.enum(['good', 'probation', 'suspended'])),
  faulty: z.array(z.string()),
  /** Only while it is running. */
  revoked: z.object({ count: uint, latest: z.array(hash) }).optional(),
});

export type RemoteStatus = z.infer<typeof statusSchema>;

export const STATUS = route('status', z.object({}), statusSchema);

/** A lease on the pause of this epoch, which must be the newest. 0 lifts it. */
export const PAUSE = route('pause', z.object({ epoch: uint, ms: uint.max(MAX_PAUSE_MS) }), z.object({}));

/** The peer's bundle, if its epoch is above `after`. A value of null or -1 asks for any. */
export const MEMBERSHIP = route(
  'edition',
  z.object({ after: z.int().min(-1).nullable() }),
  z.object({ edition: membershipBundleSchema.nullable() }),
);

/** It is answered once the bundle is on the peer's disk, with the epoch that the peer is then in. */
export const OFFER = route('offer', z.object({ edition: membershipBundleSchema }), z.object({ epoch: uint }));
