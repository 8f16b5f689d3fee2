import { z } from 'zod';
import type { Body } from '../body.ts';
import type { Alarms } from '../core/alarms.ts';
import { type Context, fromLedger } from '../core/context.ts';
import { examine } from '../evidence.ts';
import { CODE_PATTERN, MAX_REASON_CHARS, type Opinion, type Stage, VERDICTS } from '../subject.ts';
import { decode, encode, text, uint } from '../wire/codec.ts';
import type { Header } from '../wire/statement.ts';
import type { Slots } from './slots.ts';

const opinionSchema = z.strictObject({
  verdict: z.enum(VERDICTS),
  code: z.string().regex(CODE_PATTERN),
  reason: text.max(MAX_REASON_CHARS),
  tokens: z.strictObject({ input: uint, output: uint }).optional(),
});

export const opinionSlot = (stage: Stage): string => `opinion/${stage}`;
export const readOpinion = (bytes: Uint8Array): Opinion => decode(opinionSchema, bytes);

/** This auditor's judges' answers on one proposal. Each is asked once, and the answer is stored. */
export class Opinions {
  readonly #asked = new Set<Stage>();

  constructor(
    private readonly context: Context,
    private readonly header: Header,
    private readonly slots: Slots,
    private readonly alarms: Alarms,
  ) {}

  /** The opinion, or nothing while the judge is at work. */
  obtain(stage: Stage, body: Body): Opinion | undefined {
    if (!this.slots.has(opinionSlot(stage)) && !this.#asked.has(stage)) this.#ask(stage, body);
    const stored = this.slots.get(opinionSlot(stage));
    return stored && fromLedger(() => readOpinion(stored));
  }

  /** The first answer stands, be it the judge's or its time-out's. */
  answer(stage: Stage, { verdict, code, reason, tokens }: Opinion): void {
    if (!this.#asked.delete(stage)) return;
    const opinion = {
      verdict,
      code,
      reason: String(reason).slice(0, MAX_REASON_CHARS),
      ...(tokens && { tokens }),
    };
    const checked = opinionSchema.safeParse(opinion).data ?? {
      verdict: 'abstain',
      code: 'malformed',
      reason: "The judge's answer was malformed.",
    };
    this.slots.fill(opinionSlot(stage), encode(opinionSchema, checked));
  }

  #ask(stage: Stage, body: Body): void {
    const { context, header } = this;
    this.#asked.add(stage);
    const subject = examine(context.verifier, header, body);
    if ('verdict' in subject) {
      this.answer(stage, subject);
      return;
    }
    const timeoutMs = stage === 'sentry' ? context.timeouts.sentryJudgeMs : context.timeouts.poolJudgeMs;
    context.judge({ proposal: header.id, stage, subject, timeoutMs });
    this.alarms.after(timeoutMs, 'judge', () => {
      this.answer(stage, {
        verdict: 'abstain',
        code: 'timeout',
        reason: `The judge took over ${timeoutMs} ms.`,
      });
    });
  }
}
