/** Auditors whose judges a test can hold up or turn, one by one. */
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const AUDITORS = ['auditor-1', 'auditor-2', 'auditor-3', 'auditor-4'];

/** So long that a held judge never times out. */
export const PATIENT = { sentryJudgeMs: 120_000, poolJudgeMs: 120_000 };

export function steeredJudges(dir) {
  const file = (name, suffix) => join(dir, `${name}.${suffix}`);
  const path = fileURLToPath(new URL('held-judge.mjs', import.meta.url));
  return {
    config: { use: 'module', path, options: { dir } },
    hold(names) {
      for (const name of names) {
        rmSync(file(name, 'asked'), { force: true });
        writeFileSync(file(name, 'hold'), '');
      }
    },
    release: (names) => names.map((name) => rmSync(file(name, 'hold'))),
    dissent: (names, on = true) =>
      names.map((name) => (on ? writeFileSync(file(name, 'dissent'), '') : rmSync(file(name, 'dissent')))),
    wasAsked: (name) => existsSync(file(name, 'asked')),
  };
}
