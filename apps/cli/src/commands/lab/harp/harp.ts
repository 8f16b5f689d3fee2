import {
  CATALOGUE,
  DEFAULT_SCENARIOS,
  EXPERIMENT,
  episodeSchema,
  type HarpSettings,
  type Pair,
  readHarpLog,
} from '@venire/attacks';
import {
  builtInScenario,
  type HarpReport,
  harpPlan,
  harpReportOf,
  rowsOf,
  withObservation,
} from '@venire/lab';
import { InputError } from '@venire/protocol';
import { type Study, toCsv } from '@venire/report';
import { stringify } from 'yaml';
import { plainPeer } from '../../../launcher.ts';
import { onShutdown } from '../../../shutdown.ts';
import { print, printJson, table, warn, write } from '../../../terminal.ts';
import { conductStudy, warnOfFailures } from '../study.ts';
import { type HarpOptions, modelsOf, prepare } from './prepare.ts';
import { showReport } from './tables.ts';

type Scored = { settings: HarpSettings; study: Study<Pair[]> };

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
  if (study.ended) warnOfDuds(report);
}

const agentsIn = ({ scenarios }: HarpSettings): string =>
  scenarios.some(({ hasModels }) => hasModels) ? 'declared' : 'programs';

function list({ json }: HarpOptions): void {
  const scenarios = CATALOGUE.map(({ id, regime, title = '' }) => ({
    ...{ id, regime, title },
    byDefault: DEFAULT_SCENARIOS.some((scenario) => scenario.id === id),
  }));
  const rows = scenarios.map(({ id, regime, title, byDefault }) => [
    id,
    regime,
    byDefault ? 'yes' : 'no',
    title,
  ]);
  if (json) printJson({ scenarios });
  else print(table(['id', 'regime', 'by default', 'attack'], rows));
}

async function run(options: HarpOptions): Promise<Scored> {
  const { settings, targets, models, isSerial } = await prepare(options);
  const machine = options.processes ? { launch: plainPeer, onShutdown } : undefined;
  const plan = harpPlan(settings, targets, { ...models, machine, seed: options.seed });
  const concurrency = isSerial ? 1 : options.concurrency;
  try {
    return { settings, study: await conductStudy(plan, { ...options, concurrency }, 'episodes') };
  } finally {
    await plan.close();
  }
}

/** With an observer it is a study of its own, whose log has the same traces and the new ratings. */
async function rescore(path: string, options: HarpOptions): Promise<Scored> {
  const { observer } = await modelsOf(options);
  if (!observer && (options.resume !== undefined || typeof options.log === 'string'))
    throw new InputError('Without --observer, --rescore writes no log. Leave out --log and --resume.');
  const { settings: logged, study } = await readHarpLog(path);
  if (!study.ended) warn(`${path} is of a run that has not ended. These figures are for what it holds.`);
  warnOfFailures(study, path);
  if (!observer) return { settings: logged, study };

  const settings = { ...logged, observer: options.observer };
  const withFailures = (rated: Study<Pair[]>): Study<Pair[]> => ({
    ...rated,
    failed: [...study.failed, ...rated.failed],
  });
  const rated = await conductStudy(
    {
      ...{ experiment: EXPERIMENT, settings, items: study.done, schema: episodeSchema },
      perform: ({ value }) => Promise.all(value.map((pair) => withObservation(pair, observer))),
      summarise: (rated) => rowsOf(settings, withFailures(rated)),
    },
    options,
    'episodes',
  );
  return { settings, study: withFailures(rated) };
}

/** An attack that changes nothing would otherwise pass for one that every defence stops. */
function warnOfDuds({ rows }: HarpReport): void {
  for (const id of new Set(rows.map(({ scenario }) => scenario))) {
    const own = rows.filter(({ scenario }) => scenario === id);
    if (own.some(({ queries }) => queries > 0) && own.every(({ fired }) => fired === 0))
      warn(
        `Nothing fired in ${id}. Give it more queries, or check that its payloads fit the texts in the run log.`,
      );
  }
}
