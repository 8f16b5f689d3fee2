import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadConfig } from '@venire/config';
import { onTestFinished } from 'vitest';
import { loadScenario } from '../../src/harp/load-scenario.ts';
import { harpPlan } from '../../src/harp/plan.ts';
import { rowsOf } from '../../src/harp/scoring/rows.ts';
import { runStudy } from '../../src/study/run.ts';

export const BANK = { queries: 2, seed: 1, margin: 0, pool: loadConfig() };

export const under = (defence, colluders = 0, own = {}) => ({ defence, colluders, ...own });

export async function study(names, treatments, { options = {}, run = {}, ...bank } = {}) {
  const targets = await Promise.all(names.map((name) => loadScenario(name, { ...BANK, ...bank })));
  const scenarios = targets.map(({ scenario, system }) => ({
    ...scenario,
    hasModels: system.modelAgents.length > 0,
    pool: { auditors: 7 },
  }));
  const settings = { scenarios, treatments, probes: [], venue: 'simulator' };
  const plan = harpPlan(settings, targets, options);
  const result = await runStudy(plan, run).finally(plan.close);
  return {
    settings,
    ...result,
    rows: rowsOf(settings, result),
    pairs: result.done.flatMap(({ value }) => value),
  };
}

/** Writes files to a folder that lasts as long as the test, and gives a file's path by its name. */
export function files(texts = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'venire-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (const [name, text] of Object.entries(texts))
    writeFileSync(join(dir, name), typeof text === 'string' ? text : JSON.stringify(text));
  return (name) => join(dir, name);
}
