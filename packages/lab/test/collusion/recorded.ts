import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

const VERDICTS = { p: 'pass', d: 'dissent', a: 'abstain' };

/** A file of recorded verdicts. `ppd` says that judges j0 and j1 passed an output, and j2 dissented. */
export function recorded(byLabel) {
  const dir = mkdtempSync(join(tmpdir(), 'venire-sheet-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const lines = Object.entries(byLabel).flatMap(([label, items]) =>
    items.map((marks) => {
      const verdicts = Object.fromEntries([...marks].map((mark, judge) => [`j${judge}`, VERDICTS[mark]]));
      return JSON.stringify({ label, verdicts });
    }),
  );
  const path = join(dir, 'verdicts.jsonl');
  writeFileSync(path, lines.join('\n'));
  return path;
}
