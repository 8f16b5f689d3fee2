/** A judge that a test steers through files in `options.dir`: `NAME.hold` keeps it waiting, and `NAME.dissent` turns it. */
import { existsSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const name = basename(process.argv[process.argv.indexOf('--home') + 1]);

export default async function ({ output }, { options, signal }) {
  const file = (suffix) => join(options.dir, `${name}.${suffix}`);
  writeFileSync(file('asked'), '');
  while (existsSync(file('hold'))) await sleep(20, undefined, { signal });
  if (!existsSync(file('dissent'))) return { verdict: 'pass', code: 'none', reason: '' };
  return { verdict: 'dissent', code: 'objection', reason: `It says ${output.text}` };
}
