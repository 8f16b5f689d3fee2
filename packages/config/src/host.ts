/** The keys of `venire.yaml` that say how the peers on this machine are reached and maintained. */

import { nameSchema } from '@venire/protocol';
import { z } from 'zod';
import { addressOf } from './address.ts';
import { addressFlaw, isListener, LISTENER_ADVICE } from './multiaddr.ts';
import { maintenanceShape } from './stored/maintenance.ts';

const dialled = z.string().superRefine((address, context) => {
  const flaw = addressFlaw(address);
  if (flaw) context.addIssue({ code: 'custom', message: flaw });
});

/** YAML reads a port, or a period that lacks its unit, as a number. */
const optionalText = (schema: z.ZodType<string>): z.ZodOptional<z.ZodType<string>> =>
  z.preprocess((value) => (typeof value === 'number' ? String(value) : value), schema).optional();

/** In YAML, a key with nothing after it is null. */
export const section = <T extends z.ZodType>(schema: T): z.ZodType<z.output<T>> =>
  z.preprocess((value) => value ?? {}, schema);

const { monitor, keepBodies, drain } = maintenanceShape;

const sharedShape = {
  monitor: optionalText(monitor),
  keepBodies: optionalText(keepBodies),
  drain: optionalText(drain),
  /** An address here overrides the directory's address for that peer. */
  addresses: z.record(nameSchema, dialled).optional(),
};

const peerSchema = z.strictObject({
  listen: z.string().refine(isListener, LISTENER_ADVICE).optional(),
  ...sharedShape,
});

export const hostSchema = z.object({
  ...sharedShape,
  monitor: optionalText(
    monitor.refine((first) => addressOf(first)?.port !== 0, 'give the first of a row of ports'),
  ),
  peers: z.record(nameSchema, section(peerSchema)).optional(),
});

export type HostConfig = z.output<typeof hostSchema>;

/** Reads only the record's own keys, because a peer may be called "constructor". */
export const entryOf = <T>(record: Record<string, T> | undefined, name: string): T | undefined =>
  record && Object.hasOwn(record, name) ? record[name] : undefined;
