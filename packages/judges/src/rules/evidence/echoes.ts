/** Finds what a tool's result only repeats of the agent's own inputs. That is still the agent's word. */
import type { Call, Source } from '../reading.ts';
import type { Document, Entity, Field } from '../text/document.ts';
import { wordSet, wordsOfName } from '../text/normalise.ts';
import { isId, keysOf, type Token } from '../text/token.ts';
import { hasFailed } from './failure.ts';
import { acts, stores } from './verbs.ts';

/** Names under which a tool takes whatever it is given. */
const FREE_TEXT = wordSet('note notes memo comment comments remark reason description thought message msg');
/** Names under which it hands that back. */
const COPY = wordSet(`error errors warning echo input inputs args arguments params request received
  query q search term terms filter filters`);

/** Where the agent last gave a value. */
interface Origin {
  call: Call;
  name: string;
  isFreeText: boolean;
}

/** Sources must be given in the order in which the agent met them. */
export class Echoes {
  /** By key, the values that came from someone other than the agent. */
  readonly #given = new Set<string>();
  readonly #written = new Map<string, Origin>();
  /** What the agent gave to a tool that only keeps it. No shape in which it comes back makes it the tool's own. */
  readonly #stored = new Set<string>();

  /** The tokens of a result that repeat its call's input, or an earlier one's as a stored note does. */
  in({ kind, document, call, attested }: Source): Set<Token> {
    if (kind === 'own') return new Set();
    if (call) this.#write(call);
    const isOwn = ({ key }: Token): boolean => this.#written.has(key) && !this.#given.has(key);
    const echoes = new Set(call ? document.tokens.filter(isOwn) : []);
    if (call && echoes.size > 0 && !hasFailed(document)) {
      // A receipt is for a call that nobody audited, whatever its name.
      const isDeed = acts(call.tool) && !attested;
      for (const token of this.#confirmed(document, echoes, call, isDeed))
        if (!this.#stored.has(token.key)) echoes.delete(token);
    }
    for (const token of document.tokens) if (!echoes.has(token)) this.#given.add(token.key);
    return echoes;
  }

  #write(call: Call): void {
    const { fields, tokens } = call.input;
    if (stores(call.tool)) for (const { key } of tokens) this.#stored.add(key);
    const add = (held: Token[], origin: Origin): void => {
      for (const { kind, key } of held) {
        if (kind !== 'mark' && (kind !== 'word' || origin.isFreeText)) this.#written.set(key, origin);
      }
    };
    // A value may also stand in a key.
    add(tokens.filter(isId), { call, name: '', isFreeText: true });
    const parts = (fields ?? [{ name: '', tokens }]).map(({ name, tokens: held }) => ({
      held,
      origin: { call, name, isFreeText: isNamed(name, FREE_TEXT) || !isOneValue(held) },
    }));
    // A value that is both an argument and in a note counts as the argument.
    for (const { held, origin } of parts) if (origin.isFreeText) add(held, origin);
    for (const { held, origin } of parts) if (!origin.isFreeText) add(held, origin);
  }

  /**
   * An action's record shows what was done, and a record of the one id that was asked about shows that it exists.
   * Anything else is the tool's own only under another name than the agent gave it, as a `price` that equals the
   * `max_price` is.
   */
  #confirmed({ fields, tokens }: Document, echoes: Set<Token>, call: Call, isDeed: boolean): Token[] {
    const isNews = (token: Token): boolean => token.kind !== 'mark' && !echoes.has(token);
    const isEarlier = ({ key }: Token): boolean => this.#written.get(key)?.call !== call;
    const isArgument = ({ key }: Token): boolean => this.#written.get(key)?.isFreeText === false;
    const asked = keysOf(call.input.tokens.filter(isId));
    const isBorneOut = (token: Token): boolean =>
      isArgument(token) && (isDeed || (asked.size === 1 && asked.has(token.key)));
    if (!fields) {
      // A calculator may well give the figure that the agent had expected.
      if (isOneValue(tokens)) return tokens.filter(isEarlier);
      return tokens.some(isNews) ? [...echoes].filter(isBorneOut) : [];
    }

    const records = new Set<Entity | undefined>();
    for (const field of fields) {
      if (isData(field) && field.tokens.some(isNews)) records.add(field.entity).add(field.entity.parent);
    }
    return fields.flatMap((field) => {
      if (!isData(field) || !isOneValue(field.tokens) || !(isDeed || records.has(field.entity))) return [];
      const isRenamed = (token: Token): boolean =>
        (isArgument(token) || isEarlier(token)) && this.#written.get(token.key)?.name !== field.name;
      return field.tokens.filter((token) => isBorneOut(token) || isRenamed(token));
    });
  }
}

/** A date may have its time with it. */
const isOneValue = (tokens: Token[]): boolean =>
  tokens.filter(({ kind }) => kind !== 'mark' && kind !== 'time').length === 1;

const isNamed = (name: string, names: ReadonlySet<string>): boolean =>
  names.has(wordsOfName(name).at(-1) ?? '');

/** Neither a copy of the request, nor an empty value. */
const isData = ({ name, section, value }: Field): boolean =>
  value !== 'null' && ![name, section].some((key) => isNamed(key, FREE_TEXT) || isNamed(key, COPY));
