import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';

/** Writes a workflow and its module to a scratch folder, and gives the workflow's path. */
export function declare(keys, code = '') {
  const dir = mkdtempSync(join(tmpdir(), 'venire-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  writeFileSync(join(dir, 'code.mjs'), code);
  writeFileSync(join(dir, 'workflow.yaml'), stringify({ module: './code.mjs', ...keys }));
  return join(dir, 'workflow.yaml');
}
