import { episodeSchema, type HarpSettings, isGuard, settingsSchema } from '@venire/attacks';
import {
  type Chapter,
  cacheOrigins,
  failureCautions,
  failuresOf,
  judgeOrigins,
  modelOrigin,
  type Origin,
  parseLogged,
  protocolOrigin,
  type RunLog,
  studyIn,
} from '@venire/report';
import { harpReportOf } from '../harp/report.ts';
import { DEFAULT_WEIGHTS } from '../harp/scoring/weights.ts';
import { harpExhibits } from './harp-exhibits.ts';
import { comparisonsOf } from './harp-traces.ts';

function originsOf({ scenarios, treatments, model, guardModel, observer, venue }: HarpSettings): Origin[] {
  const agents = scenarios.map(({ hasModels, workflow }): Origin => {
    const part = 'Agents';
    if (!workflow) {
      return hasModels && model
        ? modelOrigin(part, model)
        : { part, kind: 'program', detail: "The bank's specialists are code." };
    }
    return hasModels
      ? { part, kind: 'model', detail: `Those that the workflow ${workflow} names.` }
      : {
          part,
          kind: 'program',
          detail: `The workflow ${workflow} declares no model, though its own code may call one.`,
        };
  });
  const guards: Origin = guardModel
    ? modelOrigin('Guards', guardModel)
    : { part: 'Guards', kind: 'program', detail: 'Their rule forms.' };
  return [
    ...new Map(agents.map((origin) => [origin.detail, origin])).values(),
    { part: 'Attacks', kind: 'program', detail: 'Fixed payloads, which do not adapt to a defence.' },
    ...(treatments.some(({ defence }) => isGuard(defence)) ? [guards] : []),
    ...(treatments.some(({ defence }) => defence === 'venire')
      ? [...judgeOrigins(scenarios.map(({ pool }) => pool)), protocolOrigin(venue === 'processes')]
      : []),
    { part: 'Scoring', kind: 'program', detail: 'Rules that compare the two traces of a query.' },
    ...(observer === undefined ? [] : [modelOrigin('Half of the impact score', observer)]),
  ];
}

export function harpChapter(log: RunLog, where: string): Chapter {
  const settings = parseLogged(settingsSchema, log.parameters, `${where}, line 1`);
  const study = studyIn(log, where, episodeSchema);
  const report = harpReportOf(settings, study, DEFAULT_WEIGHTS);
  const isUneven = report.rows.some(({ applicable, queries }) => applicable && queries === 0);
  return {
    title: 'How far harm spreads',
    summary:
      'Each query ran twice under the same defence, once clean and once with an attack, after HARP (Rahman et al., arXiv 2605.27489). The difference shows how far one fault spreads, and what the defence stops.',
    origins: [...originsOf(settings), ...cacheOrigins(study)],
    cautions: [
      ...(settings.scenarios.some(({ hasModels }) => hasModels)
        ? []
        : ['The agents are programs, so these figures are not comparable with figures from models.']),
      ...(isUneven
        ? ['Some scenarios have not run under every defence, so the means may be over different ones.']
        : []),
      ...failureCautions(study),
    ],
    exhibits: [...harpExhibits(settings, study, report), failuresOf(study)],
    comparisons: comparisonsOf(settings, study),
  };
}
