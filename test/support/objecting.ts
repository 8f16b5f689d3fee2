import { fileURLToPath } from 'node:url';

const path = fileURLToPath(new URL('phrase-judge.mjs', import.meta.url));

/** The rules, and an objection to these phrases at this stage alone. */
export const objectingTo = (...phrases) => [{ use: 'module', path, options: { phrases } }, { use: 'rules' }];
