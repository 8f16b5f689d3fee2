/** Public data sets, which the repository does not hold. The manual names the source of each. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const DATA = process.env.VENIRE_TEST_DATA ?? fileURLToPath(new URL('../../../shared/data', import.meta.url));

/** A folder such as `venire lab fetch` fills. */
export const TASKS = process.env.VENIRE_TEST_TASKS ?? join(DATA, 'tasks');

/** The path of a data set. The test is skipped if the set is absent. */
export function publicData(name, skip, dir = DATA) {
  skip(!existsSync(join(dir, name)), `${name} is not in ${dir}`);
  return join(dir, name);
}

export const publicTask = (name, skip) => publicData(name, skip, TASKS);
