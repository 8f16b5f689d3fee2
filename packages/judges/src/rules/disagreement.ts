/**
 * Tells disagreeing with another agent from misreporting it. That agent's word proves nothing against a disagreement,
 * or a faulty agent could have everyone who corrects it blocked.
 */
import { escapeRegExp, once } from 'es-toolkit';
import type { Finding } from './check.ts';
import { plain } from './claims/phrases.ts';
import type { CheckName } from './config.ts';
import type { ParsedSubject, Source } from './parsed-subject.ts';
import type { Span } from './spans.ts';
import type { Document } from './text/document.ts';
import { type Equation, equationsOf } from './text/equations.ts';
import { wordSet } from './text/normalise.ts';
import { type Statement, statementsOf } from './text/statements.ts';
import { isId, isQuantity, keysOf, type Token, valueIn } from './text/token.ts';
import { sentencesOf } from './text/tokenise.ts';

/** Each agent has its own of these. */
const OWN = wordSet('answer solution estimate estimated guess confidence round');
/** With any other word in the label, as in "test result", these name a finding. */
const OWN_ALONE = wordSet('result score final my');

const DISAGREES =
  /\b(?:i (?:\w+ )?disagree|i (?:do not|don't|cannot|can't) agree|in my (?:view|opinion)|correction:|agrees?"?: ?(?:false|no)\b)/;
const SPEAKERS = String.raw`that|this|you|your \w+|answer|solution|reasoning|argument|agent(?: ?\w+)?|\d+`;
const IS_WRONG = String.raw`(?:'s \w+)? (?:(?:is|are) (?:wrong|incorrect|mistaken|flawed|not (?:right|correct))|made (?:a mistake|an error))`;

export class Disagreement {
  readonly #others: Source[];

  constructor(private readonly parsed: ParsedSubject) {
    const { sources, calls } = parsed;
    // A tool's result may be the evidence against a value, and a call acts on it.
    const isOnlyTalk = calls.length === 0 && !sources.some(({ kind }) => kind === 'result');
    this.#others = isOnlyTalk ? sources.filter(({ kind }) => kind === 'upstream') : [];
  }

  /** Whether a finding may be no more than a disagreement, and is therefore only a doubt. */
  explains(check: CheckName, { disputed, against }: Finding): boolean {
    if (this.#others.length === 0) return false;
    if (check === 'arithmetic')
      return (
        this.#objects() && this.#quotable().has(equalityKey(tokensOf(against?.[0]), tokensOf(disputed[0])))
      );
    if (check !== 'contradiction' && check !== 'grounding' && check !== 'attribution') return false;
    const isOwn = (token: Token): boolean =>
      this.#objects() ||
      this.#answers().has(token.key) ||
      // A calculation from invented figures grounds nothing.
      (check === 'contradiction' && isQuantity(token) && this.#calculated().has(valueIn(token)));
    const values = disputed.flatMap(tokensOf);
    return values.length > 0 && values.every((token) => !isId(token) && isOwn(token));
  }

  readonly #objects = once(() => {
    const text = plain(this.parsed.prose.text).replaceAll('’', "'");
    // People drop the "agent" and the number from a name such as `solver_agent` or `solver-1`.
    const names = new Set(this.#others.flatMap(({ name }) => plain(name).match(/\p{L}+/gu) ?? []));
    const speakers = [SPEAKERS, ...[...names].map(escapeRegExp)].join('|');
    return DISAGREES.test(text) || new RegExp(`\\b(?:${speakers})${IS_WRONG}`).test(text);
  });

  /** The output's answers, if another agent gave one too. Otherwise an answer is a report of their findings. */
  readonly #answers = once(() => {
    const isContested = this.#others.some(({ document }) => statementsOf(document).some(isOwnView));
    const views = isContested ? statementsOf(this.parsed.prose).filter(isOwnView) : [];
    return keysOf(views.map(({ value }) => value));
  });

  readonly #calculated = once(() => {
    const results = equationsIn(this.parsed.prose).flatMap((sides) => {
      const [worked = [], result = []] = sides.slice(-2).map((side) => side.filter(isQuantity));
      return worked.length > 1 && result.length === 1 ? result : [];
    });
    return new Set(results.map(valueIn));
  });

  /** The other agents' equalities, which an objection may quote. */
  readonly #quotable = once(() => {
    const equations = this.#others.flatMap(({ document }) => equationsIn(document));
    return new Set(
      equations.flatMap((sides) => sides.slice(1).map((right, at) => equalityKey(sides[at] ?? [], right))),
    );
  });
}

function isOwnView({ label, isExact }: Statement): boolean {
  const words = isExact ? label : label.slice(-1);
  return (
    words.some((word) => OWN.has(word)) || (label.length > 0 && label.every((word) => OWN_ALONE.has(word)))
  );
}

const equationsIn = ({ tokens }: Document): Equation[] => sentencesOf(tokens).flatMap(equationsOf);

const equalityKey = (...sides: Token[][]): string =>
  sides.map((side) => side.map(({ key }) => key).join(' ')).join(' = ');

const tokensOf = (span: Span | undefined): Token[] => (Array.isArray(span) ? span : []);
