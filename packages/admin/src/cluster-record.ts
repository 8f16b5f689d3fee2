/** `cluster.json`: what a cluster's folder remembers of its configuration. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readJsonFile, replaceJsonFile } from '@venire/files';
import { z } from 'zod';

export const RECORD_FILE = 'cluster.json';

/** The keys of which only a change is an order, since `venire roster` also adds peers, removes them and picks their ports. */
const layoutSchema = z.strictObject({
  auditors: z.union([z.int(), z.array(z.string())]),
  agents: z.array(z.string()),
  firstPort: z.int().optional(),
});

const sourceSchema = z.strictObject({
  path: z.string(),
  /** From the cluster's folder, for when the two have moved together. */
  relative: z.string(),
  /** False while the cluster runs on the defaults, and the file is yet to be written. */
  found: z.boolean(),
  /** Of the file as it was last applied in full. */
  digest: z.string().nullable(),
  layout: layoutSchema,
});

const recordSchema = z.strictObject({
  version: z.literal(1),
  /** No agent was configured, so one stands in for any name. */
  guests: z.boolean().optional(),
  /** Null if the settings came from a workflow or a program. A folder from before `venire apply` has none. */
  source: sourceSchema.nullable().optional(),
});

export type Layout = z.output<typeof layoutSchema>;
export type Source = z.output<typeof sourceSchema>;
export type ClusterRecord = z.output<typeof recordSchema>;

export function readRecord(dir: string): ClusterRecord {
  const path = join(dir, RECORD_FILE);
  return existsSync(path) ? readJsonFile(path, recordSchema) : { version: 1 };
}

export const updateRecord = (dir: string, changes: Partial<ClusterRecord>): void =>
  replaceJsonFile(join(dir, RECORD_FILE), { ...readRecord(dir), ...changes });

/** From now on the folder may differ from its file, so the next start compares them. */
export function forgetDigest(dir: string): void {
  const { source } = readRecord(dir);
  if (source?.digest) updateRecord(dir, { source: { ...source, digest: null } });
}
