import { seedTrialOf } from '@venire/lab';
import { InputError } from '@venire/protocol';
import { RunLogWriter } from '@venire/report';
import { BEHAVIOURS, GUARANTEES, PLANTS, type PlantName, type SimulationReport, simulate } from '@venire/sim';
import { EXIT } from '../../../conventions.ts';
import { startProgress } from '../../../progress.ts';
import { paint, print, printable, printJson, table, warn } from '../../../terminal.ts';

const VIOLATIONS_SHOWN = 5;

interface SimulateOptions {
  seeds: number;
  from: number;
  replay?: number;
  plant?: string;
  bail?: boolean;
  log?: string;
  list?: boolean;
  json?: boolean;
}

export async function runSimulation(options: SimulateOptions): Promise<void> {
  const { seeds, from, replay, bail, list, json } = options;
  if (list) return printCatalogue(json);
  const plant = options.plant === undefined ? undefined : plantNamed(options.plant);
  const range = replay === undefined ? { seeds, from } : { seeds: 1, from: replay };
  const log =
    options.log === undefined ? undefined : new RunLogWriter(options.log, 'simulate', { ...range, plant });
  const progress = replay === undefined ? startProgress('seeds') : undefined;
  const report = await simulate({
    ...range,
    log: replay === undefined ? undefined : warn,
    plant,
    until(sofar, last) {
      log?.trial(0, seedTrialOf(last));
      progress?.update(sofar.seeds, seeds);
      return bail === true && sofar.violations.length > 0;
    },
  }).finally(() => progress?.stop());
  log?.result(0, report);
  log?.end();

  if (json) printJson(report);
  else printReport(report, plant);
  process.exitCode = report.violations.length > 0 ? EXIT.no : EXIT.ok;
}

function plantNamed(name: string): PlantName {
  if (Object.hasOwn(PLANTS, name)) return name as PlantName;
  throw new InputError(`There is no bug "${name}" to plant. Choose from ${Object.keys(PLANTS).join(', ')}.`);
}

function printCatalogue(json?: boolean): void {
  const plants = Object.entries(PLANTS).map(([name, { breaks, summary }]) => ({ name, breaks, summary }));
  const behaviours = Object.entries(BEHAVIOURS).map(([name, { role, summary }]) => ({ name, role, summary }));
  if (json) {
    printJson({ plants, behaviours });
    return;
  }
  print(table(['bug', 'breaks', 'what is wrong'], plants.map(Object.values)));
  print();
  print(table(['behaviour', 'of an', 'what it does'], behaviours.map(Object.values)));
}

function printReport(report: SimulationReport, plant?: PlantName): void {
  const { seeds, decided, violations, realSignatureSeeds, poolSizes, fired, counts, captures } = report;
  const sizes = Object.entries(poolSizes).map(([auditors, count]) => `${count} at N = ${auditors}`);
  print(`Seeds: ${seeds} (${sizes.join(', ')}); ${realSignatureSeeds} with real signatures.`);
  print(`Proposals decided: ${decided}. Crashes: ${counts.crashes ?? 0}.`);
  print(`Behaviours that fired: ${Object.keys(fired).length} of ${Object.keys(BEHAVIOURS).length}.`);
  const { captured, draws, expected } = captures;
  print(`Colluders had every seat in ${captured} of ${draws} draws; chance gives ${expected.toFixed(1)}.\n`);

  const rows = [...GUARANTEES, 'error'].map((name) => [
    name === 'error' ? '(no core throws)' : name,
    violations.filter(({ guarantee }) => guarantee === name).length,
  ]);
  print(`${table(['guarantee', 'seeds that broke it'], rows)}\n`);
  const [first] = violations;
  if (!first) {
    print(paint('green', plant ? `No seed caught ${plant}. Try more seeds.` : 'No guarantee was broken.'));
    return;
  }
  for (const { seed, guarantee, detail } of violations.slice(0, VIOLATIONS_SHOWN)) {
    print(`${paint('red', `seed ${seed}, ${guarantee}:`)} ${printable(detail)}`);
  }
  if (violations.length > VIOLATIONS_SHOWN) print(`--json lists all ${violations.length}.`);
  print(`\nReplay it: venire lab simulate --replay ${first.seed}${plant ? ` --plant ${plant}` : ''}`);
}
