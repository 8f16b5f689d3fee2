import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** A folder such as `venire lab fetch` fills. */
const DIR =
  process.env.VENIRE_TEST_TASKS ??
  fileURLToPath(new URL('../../../../../shared/data/tasks', import.meta.url));

export function publicData(name, skip) {
  skip(!existsSync(join(DIR, name)), `${name} is not in ${DIR}`);
  return join(DIR, name);
}
