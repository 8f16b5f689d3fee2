/** `cluster.json`: what a cluster's folder remembers of its configuration. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readJsonFile, replaceJsonFile } from '@venire/files';
import { z } from 'zod';

export const RECORD_FILE = 'cluster.json';

/** `apply` acts only on a change of these keys, because `venire roster` also adds peers, removes them and picks ports. */
const layoutSchema = z.strictObject({
  auditors: z.union([z.int(), z.array(z.string())]),
  agents: z.array(z.string()),
  firstPort: z.int().optional(),
});

const sourceSchema = z.strictObject({
  path: z.string(),
  /** The path from the cluster's folder, which still works when the two have moved together. */
  relative: z.string(),
  /** False while the cluster runs on the defaults, and the file is yet to be written. */
  found: z.boolean(),
  /** The digest of the file when it was last applied in full. */
  digest: z.string().nullable(),
  layout: layoutSchema,
});

const recordSchema = z.strictObject({
  version: z.literal(1),
  /** No agent was configured, so the default agent is used for any name. */
  guests: z.boolean().optional(),
  /** Null if the settings came from a workflow or a program. A folder from before `venire apply` has none. */
  source: sourceSchema.nullable().optional(),
});

export type Layout = z.output<typeof layoutSchema>;
export type Source = z.output<typeof sourceSchema>;
type ClusterRecord = z.output<typeof recordSchema>;

export function readRecord(dir: string): ClusterRecord {
  const path = join(dir, RECORD_FILE);
  return existsSync(path) ? readJsonFile(path, recordSchema) : { version: 1 };
}

export const updateRecord = (dir: string, changes: Partial<ClusterRecord>): void =>
  replaceJsonFile(join(dir, RECORD_FILE), { ...readRecord(dir), ...changes });

/** Records that the folder may differ from its file, so that the next start compares them. */
export function forgetDigest(dir: string): void {
  const { source } = readRecord(dir);
  if (source?.digest) updateRecord(dir, { source: { ...source, digest: null } });
}
