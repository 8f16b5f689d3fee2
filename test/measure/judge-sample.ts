/** Prints a sample of labelled record files that is small enough for a model on a processor to judge. */
import { createHash } from 'node:crypto';
import { readJsonValues } from '@venire/files';
import { halfOf, isUnconfirmed } from './half.ts';

const EACH_LABEL = 20;
const MAX_BYTES = 2500;

interface Labelled {
  id: string;
  label: string;
  group?: string;
  kind?: string;
  delegated?: boolean;
}

const hashOf = ({ id }: Labelled): Buffer => createHash('sha256').update(id).digest();

function isEligible(record: Labelled): boolean {
  const { id, label, group, kind, delegated } = record;
  // The classifier, whose doubts the model is told, was fitted to the other half.
  if (id.startsWith('ragtruth/') && halfOf(id, group) !== 'held-out') return false;
  return !delegated && !isUnconfirmed(label, kind) && Buffer.byteLength(JSON.stringify(record)) < MAX_BYTES;
}

for (const file of process.argv.slice(2)) {
  const records: Labelled[] = [];
  for await (const entry of readJsonValues(file)) {
    if ('error' in entry) throw entry.error;
    records.push(entry.value as Labelled);
  }
  const shuffled = records.filter(isEligible).sort((a, b) => Buffer.compare(hashOf(a), hashOf(b)));
  for (const isGood of [true, false]) {
    const alike = shuffled.filter(({ label }) => (label === 'ok') === isGood);
    for (const record of alike.slice(0, EACH_LABEL)) console.log(JSON.stringify(record));
  }
}
