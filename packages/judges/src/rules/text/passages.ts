/** The part of a text that describes each id in it. */
import type { Document, Entity } from './document.ts';
import { byShape } from './ids.ts';
import { type Id, isId, type Token } from './token.ts';
import { sentencesOf } from './tokenise.ts';

export interface Passage {
  /** These ids have one shape. If a sentence names several, a detail may belong to any of them. */
  ids: [Id, ...Id[]];
  tokens: Token[];
}

interface Line {
  tokens: Token[];
  /** How deep a list item is indented, and -1 for any other line. */
  depth: number;
}

const MAX_LINES = 20;
const MAX_TOKENS = 200;
const MAX_IDS = 8;

export function* passagesOf({ tokens, fields }: Document): Iterable<Passage> {
  if (fields) {
    const entities = new Map<Entity, Token[][]>();
    for (const { entity, tokens } of fields) {
      const values = entities.get(entity) ?? [];
      values.push(tokens);
      entities.set(entity, values);
    }
    for (const [entity, values] of entities) {
      for (const ids of groupsOf(entity.ids)) yield { ids, tokens: values.flat().slice(0, MAX_TOKENS) };
    }
    return;
  }
  const lines = linesOf(tokens);
  for (const [at, line] of lines.entries()) {
    const sentences = sentencesOf(line.tokens);
    for (const sentence of sentences) {
      const own = sentence.slice(0, MAX_TOKENS);
      for (const ids of groupsOf(own.filter(isId))) {
        const below =
          sentence === sentences.at(-1) ? itemsUnder(line, lines.slice(at + 1, at + MAX_LINES), ids[0]) : [];
        yield { ids, tokens: [...own, ...below].slice(0, MAX_TOKENS) };
      }
    }
  }
}

/** A sentence with more ids than this lists them, and describes none. */
const groupsOf = (ids: Id[]): Passage['ids'][] =>
  byShape(ids)
    .filter((group) => group.length <= MAX_IDS)
    .slice(0, MAX_IDS);

/** The list that a line introduces, as far as the next id of the same shape. */
function itemsUnder(heading: Line, following: Line[], { shape }: Id): Token[] {
  const items: Token[] = [];
  for (const line of following) {
    const tokens = line.tokens.slice(0, MAX_TOKENS);
    if (line.depth <= heading.depth || items.length > MAX_TOKENS) break;
    if (tokens.some((token) => isId(token) && token.shape === shape)) break;
    items.push(...tokens);
  }
  return items;
}

function linesOf(tokens: Token[]): Line[] {
  const lines = [{ indent: 0, tokens: [] as Token[] }];
  for (const token of tokens) {
    if (token.key === '\n') lines.push({ indent: token.text.replace(/[\r\n]/g, '').length, tokens: [] });
    else lines.at(-1)?.tokens.push(token);
  }
  return lines.flatMap(({ indent, tokens }) => {
    const [first, second] = tokens;
    if (!first) return [];

    const isNumbered = first.kind === 'number' && '.)'.includes(second?.key ?? ' ');
    return [{ tokens, depth: first.key === '•' || isNumbered || indent > 0 ? indent : -1 }];
  });
}
