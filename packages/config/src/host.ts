/** The keys of `venire.yaml` that say how the peers on this machine are reached and looked after. */

import { nameSchema } from '@venire/protocol';
import { z } from 'zod';
import { addressOf } from './address.ts';
import { addressFlaw, isListener, LISTENER_ADVICE } from './multiaddr.ts';
import { maintenanceSchema } from './stored/maintenance.ts';

const dialled = z.string().superRefine((address, context) => {
  const flaw = addressFlaw(address);
  if (flaw) context.addIssue({ code: 'custom', message: flaw });
});

/** YAML reads a port, or a period that lacks its unit, as a number. */
const written = (schema: z.ZodType<string>): z.ZodOptional<z.ZodType<string>> =>
  z.preprocess((value) => (typeof value === 'number' ? String(value) : value), schema).optional();

const { monitor, keepBodies, drain } = maintenanceSchema.shape;

const sharedShape = {
  monitor: written(monitor.unwrap()),
  keepBodies: written(keepBodies.unwrap()),
  drain: written(drain.unwrap()),
  /** Each takes the place of the directory's address for that peer. */
  addresses: z.record(nameSchema, dialled).optional(),
};

const peerSchema = z.strictObject({
  listen: z.string().refine(isListener, LISTENER_ADVICE).optional(),
  ...sharedShape,
});

export const hostSchema = z.object({
  ...sharedShape,
  monitor: written(
    monitor.unwrap().refine((first) => addressOf(first)?.port !== 0, 'give the first of a row of ports'),
  ),
  peers: z
    .record(
      nameSchema,
      z.preprocess((value) => value ?? {}, peerSchema),
    )
    .optional(),
});

export type HostConfig = z.output<typeof hostSchema>;
export type PeerConfig = z.output<typeof peerSchema>;

/** A peer may be called "constructor". */
export const entryOf = <T>(record: Record<string, T> | undefined, name: string): T | undefined =>
  record && Object.hasOwn(record, name) ? record[name] : undefined;
