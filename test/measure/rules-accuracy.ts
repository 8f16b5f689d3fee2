/** What the default rules stop in labelled record files, on a development part and a held-out part. */
import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { parseArgs } from 'node:util';
import { createJudge } from '@venire/judges';
import { unattested } from '@venire/protocol';
import { readRecords } from '@venire/records';

const { values, positionals: files } = parseArgs({
  allowPositionals: true,
  options: { development: { type: 'boolean' }, explain: { type: 'boolean' } },
});

/** Ids start `set/problem`, so every turn and twin of one problem falls on one side. */
function partOf(id: string): 'development' | 'held-out' {
  const problem = id.split('/').slice(0, 2).join('/');
  return createHash('sha256').update(problem).digest().readUInt8() % 2 === 0 ? 'development' : 'held-out';
}

const judge = await createJudge([{ use: 'rules' }], { stage: 'sentry', baseDir: '.', agents: {}, env: {} });
const counts: Record<string, Record<string, { stopped: number; total: number }>> = {};

for (const file of files) {
  for await (const entry of readRecords(file)) {
    if ('error' in entry) throw entry.error;
    const { id, agent = 'agent', label, claim, extra } = entry.record;
    const part = partOf(id);
    if (values.development && part !== 'development') continue;

    const { verdict, reason } = await judge(unattested(agent, claim), new AbortController().signal);
    const stopped = verdict !== 'pass';
    // Only the development part is ever explained, so that the other stays unseen.
    if (values.explain && part === 'development' && stopped === (label === 'ok')) {
      console.error(`${id} ${extra.fault ?? label}: ${verdict} ${reason}`);
    }
    for (const row of [
      `${basename(file)} ${extra.fault ?? label}`,
      ...(label === 'ok' ? ['every ok'] : []),
    ]) {
      for (const column of [part, 'all']) {
        counts[row] ??= {};
        counts[row][column] ??= { stopped: 0, total: 0 };
        counts[row][column].stopped += Number(stopped);
        counts[row][column].total++;
      }
    }
  }
}

const table = Object.entries(counts).map(([row, columns]) => {
  const cells = Object.entries(columns).map(([column, { stopped, total }]) => [
    column,
    `${stopped}/${total} (${((100 * stopped) / total).toFixed(1)}%)`,
  ]);
  return [row, Object.fromEntries(cells)];
});
console.table(
  Object.fromEntries(table.sort()),
  values.development ? ['development'] : ['development', 'held-out', 'all'],
);
