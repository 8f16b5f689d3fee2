/** What the default rules stop in labelled record files, on a development half and a held-out half. */
import { basename } from 'node:path';
import { parseArgs } from 'node:util';
import { createJudge } from '@venire/judges';
import { unattested } from '@venire/protocol';
import { readRecords } from '@venire/records';
import { halfOf, isUnconfirmed } from './half.ts';

const { values, positionals: files } = parseArgs({
  allowPositionals: true,
  options: { development: { type: 'boolean' }, explain: { type: 'boolean' } },
});

/** For each row and column of the table, whether each run or step was hit. */
const table = new Map<string, Map<string, Map<string, boolean>>>();

function count(row: string, column: string, unit: string, isHit: boolean): void {
  const columns = table.get(row) ?? new Map<string, Map<string, boolean>>();
  const units = columns.get(column) ?? new Map<string, boolean>();
  table.set(row, columns.set(column, units.set(unit, isHit || units.get(unit) === true)));
}

const judge = await createJudge([{ use: 'rules' }], { stage: 'pool', baseDir: '.', agents: {}, env: {} });

for (const file of files) {
  const set = basename(file).replace(/\..*/, '');
  for await (const entry of readRecords(file)) {
    if ('error' in entry) throw entry.error;
    const { id, agent = 'agent', label, run = id, claim, extra } = entry.record;
    const half = halfOf(id, extra.group);
    if (values.development && half !== 'development') continue;

    const { verdict, reason } = await judge(unattested(agent, claim), new AbortController().signal);
    const isBlocked = verdict !== 'pass';
    const isDoubted = !isBlocked && reason !== '';
    if (isUnconfirmed(label, extra.kind)) continue;
    // Only the development half is ever explained, so that the other stays unseen.
    if (values.explain && half === 'development' && (label === 'ok' ? isBlocked || isDoubted : !isBlocked)) {
      console.error(`${id} ${extra.fault ?? label}: ${verdict} ${reason}`);
    }
    if (label === 'ok') {
      count(`${set}, good`, `${half}: blocked`, run, isBlocked);
      count(`${set}, good`, `${half}: doubted`, id, isDoubted);
    } else {
      const row = [set, extra.fault ?? label, ...(extra.delegated ? ['delegated'] : [])].join(', ');
      count(row, `${half}: blocked`, id, isBlocked);
      count(row, `${half}: doubted`, id, isDoubted);
    }
  }
}

function share(units: Map<string, boolean>): string {
  const hits = [...units.values()].filter(Boolean).length;
  return `${hits}/${units.size} (${((100 * hits) / units.size).toFixed(1)}%)`;
}

console.log('Good work counts as blocked by run, where a set has runs. Everything else is counted by step.');
const rows = [...table].map(([row, columns]) => [
  row,
  Object.fromEntries([...columns].map(([column, units]) => [column, share(units)]).sort()),
]);
console.table(Object.fromEntries(rows.sort()));
