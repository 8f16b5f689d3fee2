/** Which ids each detail in the evidence belongs to. */
import { isObservation, type Source } from '../parsed-subject.ts';
import { monthAndDay } from '../text/dates.ts';
import type { Document, Entity } from '../text/document.ts';
import { type Id, isId, type Token } from '../text/token.ts';
import { sentencesOf } from '../text/tokenise.ts';

const MAX_DEPTH = 4;
const MAX_OWNERS = 12;
const NOBODY: ReadonlyMap<string, Id> = new Map();

/** A key for a value that can tell two subjects apart. Ordinary words and small counts cannot. */
export function detailKey(token: Token): string | undefined {
  switch (token.kind) {
    case 'date':
      return monthAndDay(token.key);
    case 'number':
      return token.unit?.dimension === 'money' || token.readings[0] > 31 ? token.key : undefined;
    case 'word':
      return /^[A-Z]{3,}$/.test(token.text) ? token.key : undefined;
    case 'mark':
      return undefined;
    default:
      return token.key;
  }
}

export class DetailOwners {
  private readonly owners = new Map<string, Map<string, Id>>();

  private readonly described = new Set<string>();

  constructor(sources: Source[]) {
    for (const { document, call } of sources.filter(isObservation)) {
      this.learn(document, call?.input.tokens.filter(isId) ?? []);
    }
  }

  /** The ids of one shape that have this detail, by key. */
  of(shape: string, detail: string): ReadonlyMap<string, Id> {
    return this.owners.get(`${shape} ${detail}`) ?? NOBODY;
  }

  /** Whether the evidence gives this id any detail of that kind. */
  hasAny(id: Id, kind: Token['kind']): boolean {
    return this.described.has(`${id.key} ${kind}`);
  }

  /** A detail belongs to the ids of its object and of those around it, or of its sentence, and to the one asked about. */
  private learn({ fields, tokens }: Document, asked: Id[]): void {
    const subject = asked.length === 1 ? asked : [];
    for (const field of fields ?? []) this.assign(field.tokens, [...lineage(field.entity), ...subject]);
    if (fields) return;
    for (const sentence of sentencesOf(tokens)) this.assign(sentence, [...sentence.filter(isId), ...subject]);
  }

  private assign(tokens: Token[], ids: Id[]): void {
    for (const token of tokens) {
      const detail = detailKey(token);
      if (!detail) continue;
      for (const id of ids.slice(0, MAX_OWNERS)) {
        const key = `${id.shape} ${detail}`;
        this.described.add(`${id.key} ${token.kind}`);
        this.owners.set(key, (this.owners.get(key) ?? new Map()).set(id.key, id));
      }
    }
  }
}

function lineage(entity: Entity | undefined, depth = 0): Id[] {
  return entity && depth < MAX_DEPTH ? [...entity.ids, ...lineage(entity.parent, depth + 1)] : [];
}
