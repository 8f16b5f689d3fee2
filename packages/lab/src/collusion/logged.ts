/** Reads a collusion run back from its log. */
import { parseLogged, type RunLog } from '@venire/report';
import { z } from 'zod';
import { type CollusionResult, resultSchema } from './result.ts';
import { type Setting, settingsOf, sweepSchema } from './setting.ts';

const parametersSchema = sweepSchema.extend({ replay: z.string().optional() });
const trialSchema = z.object({ label: z.enum(['error', 'ok']), state: z.string() });

export interface LoggedCollusion {
  results: CollusionResult[];
  /** The row that was under way when the run was cut short. */
  unfinished?: Setting & { attacks: number; escaped: number };
  isReplay: boolean;
}

export function collusionIn(log: RunLog, where: string): LoggedCollusion {
  const sweep = parseLogged(parametersSchema, log.parameters, `${where}, line 1`);
  const results = log.results.map((result) =>
    parseLogged(resultSchema, result, `${where}, the result of row ${result.row}`),
  );
  const attacks = log.trials
    .filter(({ row }) => row === results.length)
    .map((trial) => parseLogged(trialSchema, trial, `${where}, a trial of row ${trial.row}`))
    .filter(({ label }) => label === 'error');
  const logged = { results, isReplay: sweep.replay !== undefined };
  if (attacks.length === 0) return logged;
  // The settings repeat for each kind of judges.
  const settings = settingsOf(sweep);
  const setting = settings[results.length % settings.length];
  const escaped = attacks.filter(({ state }) => state === 'committed').length;
  return { ...logged, unfinished: setting && { ...setting, attacks: attacks.length, escaped } };
}
