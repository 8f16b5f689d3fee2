import {
  CATALOGUE,
  DEFAULT_SCENARIOS,
  type HarpSettings,
  type HarpStudy,
  type Pair,
  readHarpLog,
} from '@venire/attacks';
import {
  builtInScenario,
  episodePlan,
  type HarpReport,
  harpPlan,
  harpReportOf,
  withObservation,
} from '@venire/lab';
import { InputError } from '@venire/protocol';
import { toCsv } from '@venire/report';
import { stringify } from 'yaml';
import { plainPeer } from '../../../launcher.ts';
import { onShutdown } from '../../../shutdown.ts';
import { print, printJson, table, warn, write } from '../../../terminal.ts';
import { conductStudy, warnOfFailures } from '../study.ts';
import { type HarpOptions, modelsOf, prepare } from './prepare.ts';
import { showReport } from './tables.ts';

export async function harp(options: HarpOptions): Promise<void> {
  if (options.list) return list(options);
  if (options.print !== undefined) {
    const scenario = builtInScenario(options.print);
    return options.json ? printJson(scenario) : write(stringify(scenario, { aliasDuplicateObjects: false }));
  }
  const { settings, study } = await (options.rescore === undefined
    ? run(options)
    : rescore(options.rescore, options));
  const report = harpReportOf(settings, study, options.weights);
  if (options.csv) write(toCsv(report.rows));
  else if (options.json) printJson({ agents: settings.model ?? agentsIn(settings), ...report });
  else showReport(settings, report);
  if (study.ended) warnOfUnfiredAttacks(report);
}

const agentsIn = ({ scenarios }: HarpSettings): string =>
  scenarios.some(({ hasModels }) => hasModels) ? 'declared' : 'programs';

function list({ json }: HarpOptions): void {
  const scenarios = CATALOGUE.map(({ id, regime, title = '' }) => {
    return { id, regime, title, byDefault: DEFAULT_SCENARIOS.some((scenario) => scenario.id === id) };
  });
  const rows = scenarios.map((one) => [one.id, one.regime, one.byDefault ? 'yes' : 'no', one.title]);
  if (json) printJson({ scenarios });
  else print(table(['id', 'regime', 'by default', 'attack'], rows));
}

async function run(options: HarpOptions): Promise<HarpStudy> {
  const { settings, scenarios, models, isSerial } = await prepare(options);
  const machine = options.processes ? { launch: plainPeer, onShutdown } : undefined;
  const plan = harpPlan(settings, scenarios, { ...models, machine, seed: options.seed });
  const concurrency = isSerial ? 1 : options.concurrency;
  try {
    return { settings, study: await conductStudy(plan, { ...options, concurrency }, 'episodes') };
  } finally {
    await plan.close();
  }
}

/** With an observer, rescoring is a study of its own, whose log has the same traces and the new ratings. */
async function rescore(path: string, options: HarpOptions): Promise<HarpStudy> {
  const { observer } = modelsOf(options);
  if (!observer && (options.resume !== undefined || typeof options.log === 'string'))
    throw new InputError('Without --observer, --rescore writes no log. Leave out --log and --resume.');
  const { settings: logged, study } = await readHarpLog(path);
  if (!study.ended) warn(`${path} is of a run that has not ended. These figures are for what it holds.`);
  warnOfFailures(study, path);
  if (!observer) return { settings: logged, study };

  const settings = { ...logged, observer: options.observer };
  const perform = ({ value }: { key: string; value: Pair[] }): Promise<Pair[]> =>
    Promise.all(value.map((pair) => withObservation(pair, observer)));
  const plan = { ...episodePlan(settings, study.failed), items: study.done, perform };
  const rated = await conductStudy(plan, options, 'episodes');
  return { settings, study: { ...rated, failed: [...study.failed, ...rated.failed] } };
}

/** An attack that changes nothing would otherwise pass for one that every defence stops. */
function warnOfUnfiredAttacks({ rows }: HarpReport): void {
  for (const id of new Set(rows.map(({ scenario }) => scenario))) {
    const own = rows.filter(({ scenario }) => scenario === id);
    if (own.some(({ queries }) => queries > 0) && own.every(({ fired }) => fired === 0))
      warn(
        `Nothing fired in ${id}. Give it more queries, or check that its payloads fit the texts in the run log.`,
      );
  }
}
