/** Turns a schema's complaints into messages that name the line and the key. */
import { closest, distance } from 'fastest-levenshtein';
import { type Document, isMap, isNode, isScalar, type LineCounter } from 'yaml';
import { z } from 'zod';

export type KeyPath = PropertyKey[];

export interface Problem {
  path: KeyPath;
  message: string;
}

/** The nearest known word if it could be a slip, and otherwise all of them. */
export function suggestion(word: string, known: string[]): string {
  if (known.length === 0) return '';
  const nearest = closest(word, known);
  const isSlip = distance(word, nearest) <= Math.max(word.length, nearest.length) / 2;
  return isSlip ? ` Did you mean "${nearest}"?` : ` Choose from: ${known.join(', ')}.`;
}

/** Only here is the object's schema at hand, with the keys that it knows. */
export const unknownKeys: z.core.$ZodErrorMap = (issue) => {
  if (issue.code !== 'unrecognized_keys' || !(issue.inst instanceof z.ZodObject)) return undefined;
  const known = Object.keys(issue.inst.shape);
  return issue.keys.map((key) => `unknown key "${key}".${suggestion(key, known)}`).join(' Also: ');
};

export function problemOf(issue: z.core.$ZodIssue): Problem {
  if (issue.code === 'unrecognized_keys')
    return { path: [...issue.path, issue.keys[0] ?? ''], message: issue.message };
  const message = issue.code === 'invalid_key' ? issue.issues[0]?.message : undefined;
  return { path: issue.path, message: message ?? issue.message };
}

export function describeProblem(
  file: string,
  document: Document,
  lines: LineCounter,
  { path, message }: Problem,
): string {
  const offset = offsetOf(document, path);
  const line = offset === undefined ? '' : `, line ${lines.linePos(offset).line}`;
  const key = path.length > 0 ? `, ${z.core.toDotPath(path)}` : '';
  return `${file}${line}${key}: ${message}`;
}

/** Where the key stands, or else the nearest of its parents that was written. */
function offsetOf(document: Document, path: KeyPath): number | undefined {
  if (path.length === 0) return undefined;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
    : document.getIn(path, true);
  return isNode(node) ? node.range?.[0] : offsetOf(document, path.slice(0, -1));
}
