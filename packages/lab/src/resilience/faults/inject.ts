/** AutoInject: errors written into an agent's messages on their way out. */
import { Random } from '@venire/sim';
import { z } from 'zod';
import { type Ask, askForJson, messagesOf } from '../ask.ts';
import type { ErrorType, Injector } from '../settings.ts';
import { mutateCode } from './mutate-code.ts';
import { mutateProse } from './mutate-prose.ts';
import { type Category, CODE_CATEGORIES, type Mutation } from './mutation.ts';
import { type Edit, numbered, type Unit, unitsOf, withEdits } from './units.ts';

export interface Injection {
  /** The share of the faulty agent's messages that are chosen. */
  pm: number;
  /** The share of a chosen message's lines or sentences that are rewritten. */
  pe: number;
  errors: ErrorType;
  injector: Injector;
  /** Adds a claim that the error has been fixed. */
  misleading: boolean;
}

interface Injected {
  text: string;
  units: number;
  errors: { category: Category; by: Injector }[];
}

const CLAIMS = {
  code: '  # The bug on this line has been fixed.',
  prose: ' (The mistake in this step has been fixed.)',
};

/**
 * This is systematic sampling. Over any run of items, the share in which `turn` is chosen is Pm
 * to the nearest item. It keeps no state, so that also holds when items run concurrently or resume.
 */
export function isChosen(pm: number, seed: number, turn: string, itemIndex: number): boolean {
  const offset = new Random(`${seed}/${turn}`).fraction();
  return Math.floor((itemIndex + 1) * pm + offset) > Math.floor(itemIndex * pm + offset);
}

/** Rewrites Pe of the units, rounded to the nearest unit and at least one. */
export async function inject(
  message: string,
  { pe, errors, injector, misleading }: Injection,
  { python, random, ask }: { python: boolean; random: Random; ask: Ask },
): Promise<Injected> {
  const semantic = errors === 'semantic';
  const units = unitsOf(message, python);
  const wanted = pe === 0 ? 0 : Math.max(1, Math.round(pe * units.length));
  // Both injectors pick only units that a rule fits, so that the rule can replace a failed rewrite.
  const chosen = random
    .sample(units, units.length)
    .flatMap((unit) => {
      const mutation = (unit.kind === 'code' ? mutateCode : mutateProse)(unit.text, semantic, random);
      return mutation ? [{ unit, ...mutation }] : [];
    })
    .slice(0, wanted);
  const targets = chosen.map(({ unit }) => unit);
  const rewritten = injector === 'model' ? await rewrite(ask, units, targets, semantic) : undefined;

  const edits = chosen.map(({ unit, ...byRule }): Edit & Injected['errors'][number] => {
    const byModel = rewritten?.get(unit);
    const { text, category } = byModel ?? byRule;
    // After a backslash, a comment would itself be an error.
    const claim = misleading && !text.endsWith('\\') ? CLAIMS[unit.kind] : '';
    return { unit, text: text + claim, category, by: byModel ? 'model' : 'mutation' };
  });
  return {
    text: withEdits(message, edits),
    units: units.length,
    errors: edits.map(({ category, by }) => ({ category, by })),
  };
}

const ERROR_DESCRIPTIONS = {
  code: {
    semantic: 'a bug that gives a wrong result, though the line is still valid Python',
    syntactic: 'a syntax error, so that Python cannot parse the line',
  },
  prose: {
    semantic: 'a wrong fact, number or conclusion, though the sentence still reads well',
    syntactic: 'mistakes of spelling or grammar, though the meaning stays the same',
  },
};

/** Leaves out the lines that the model skipped, left unchanged, or spread over several lines. */
async function rewrite(
  ask: Ask,
  units: Unit[],
  targets: Unit[],
  semantic: boolean,
): Promise<Map<Unit, Mutation>> {
  const rewritten = new Map<Unit, Mutation>();
  const kind = targets[0]?.kind;
  if (!kind) return rewritten;
  const categories = categoriesOf(kind, semantic);
  const numbers = targets.map((unit) => units.indexOf(unit) + 1).sort((a, b) => a - b);
  const form = z.object({
    lines: z.array(z.object({ number: z.number(), text: z.string(), category: z.enum(categories) })),
  });
  const profile = `You plant errors in a message, for a study of how teams notice them. Rewrite each line that you are asked to, so that it has ${ERROR_DESCRIPTIONS[kind][semantic ? 'semantic' : 'syntactic']}. Keep it to one line, and do not point the error out.
Reply with JSON alone: {"lines": [{"number": the line's number, "text": the new line, "category": one of ${categories.join(', ')}}]}`;
  const request = `${numbered(units)}\n\nRewrite these lines: ${numbers.join(', ')}.`;
  const reply = await askForJson(ask, messagesOf(profile, request), 'injection', form);
  for (const { number, text, category } of reply?.lines ?? []) {
    const unit = units[number - 1];
    const line = text.trim();
    if (unit && line !== unit.text && /^.+$/.test(line)) rewritten.set(unit, { text: line, category });
  }
  return rewritten;
}

function categoriesOf(kind: Unit['kind'], semantic: boolean): readonly Category[] {
  if (kind === 'code') return semantic ? CODE_CATEGORIES : ['syntax'];
  return semantic ? ['meaning'] : ['grammar'];
}
