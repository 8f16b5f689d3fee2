/** Reads a collusion run back from its log. */
import { MAX_AUDITORS } from '@venire/protocol';
import { parseLogged, type RunLog } from '@venire/report';
import { z } from 'zod';
import { LOTTERIES } from './lotteries.ts';
import type { CollusionResult } from './result.ts';
import { type Setting, settingsOf } from './setting.ts';

const count = z.int().min(0);
const seats = count.max(MAX_AUDITORS);
const lottery = z.enum(LOTTERIES);
const attack = z.enum(['shield', 'frame', 'both', 'none']);
const estimate = { interval: z.tuple([z.number(), z.number()]), predicted: z.number() };
const figure = z.object({ value: z.number(), ...estimate });
const cost = { escalated: figure, judgeCalls: figure };

const resultSchema: z.ZodType<CollusionResult> = z.object({
  ...{ lottery, auditors: seats.min(1), colluders: seats, sentries: seats, passes: seats, attack },
  judges: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('perfect') }),
    z.object({
      kind: z.literal('noisy'),
      miss: z.number(),
      falseAlarms: z.number(),
      correlation: z.number(),
    }),
    z.object({
      ...{ kind: z.literal('replayed'), file: z.string(), panel: z.array(z.string()) },
      items: z.object({ ok: count, error: count }),
    }),
  ]),
  engine: z.enum(['simulator', 'processes', 'model']),
  signatures: z.enum(['real', 'stand-in']),
  ...{ attacks: count, escaped: count, rate: z.number(), ...estimate },
  bad: z.object(cost),
  good: z.object({ ...cost, outputs: count, blocked: figure }),
});

const list = z.array(seats).optional();
const sweepSchema = z.object({
  ...{
    lottery: z.array(lottery).min(1),
    auditors: z.array(seats.min(1)).min(1),
    attack: z.array(attack).min(1),
  },
  ...{ colluders: list, sentries: list, passes: list, replay: z.string().optional() },
});

const trialSchema = z.object({ label: z.enum(['error', 'ok']), state: z.string() });

export interface LoggedCollusion {
  results: CollusionResult[];
  /** The row that was under way when the run was cut short. */
  unfinished?: Setting & { attacks: number; escaped: number };
  isReplay: boolean;
}

export function collusionIn(log: RunLog, where: string): LoggedCollusion {
  const sweep = parseLogged(sweepSchema, log.parameters, `${where}, line 1`);
  const results = log.results.map((result) =>
    parseLogged(resultSchema, result, `${where}, the result of row ${result.row}`),
  );
  const attacks = log.trials
    .filter(({ row }) => row === results.length)
    .map((trial) => parseLogged(trialSchema, trial, `${where}, a trial of row ${trial.row}`))
    .filter(({ label }) => label === 'error');
  const logged = { results, isReplay: sweep.replay !== undefined };
  if (attacks.length === 0) return logged;
  // The settings come round again for each kind of judges.
  const settings = settingsOf(sweep);
  const setting = settings[results.length % settings.length];
  const escaped = attacks.filter(({ state }) => state === 'committed').length;
  return { ...logged, unfinished: setting && { ...setting, attacks: attacks.length, escaped } };
}
