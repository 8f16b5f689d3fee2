/** Changes one key of a user's file, and keeps its comments. */
import { writeFileSync } from 'node:fs';
import { InputError, messageOf } from '@venire/protocol';
import { isCollection, isNode, isScalar, type Node, parseDocument, visit } from 'yaml';
import { YamlFile } from './yaml-file.ts';

/** Returns the new text without saving it. An undefined value deletes the key. */
export function edited(file: YamlFile, path: (string | number)[], value: unknown): YamlFile {
  const document = parseDocument(file.text.replaceAll(/\r\n?/g, '\n'), { merge: true });
  // Otherwise a change under an anchor would also change, or break, each of its aliases.
  visit(document, { Alias: (_, alias) => document.createNode(alias.toJS(document)) });
  if (!isCollection(document.contents)) {
    const { commentBefore } = document.contents ?? {};
    Object.assign(document, { contents: Object.assign(document.createNode({}), { commentBefore }) });
  }
  for (let depth = 1; depth < path.length; depth++) {
    const parent = path.slice(0, depth);
    const old = document.getIn(parent, true);
    if (!isCollection(old))
      document.setIn(parent, inPlaceOf(old, document.createNode(file.at(parent) ?? {})));
  }
  if (value === undefined) document.deleteIn(path);
  else document.setIn(path, inPlaceOf(document.getIn(path, true), document.createNode(value)));
  const text = document.toString({ lineWidth: 0 });
  return new YamlFile(file.text.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text, file.path);
}

/** Comments inside the old value may no longer have a line of their own, so they go above the new one. */
function inPlaceOf(old: unknown, node: Node): Node {
  if (!isNode(old)) return node;
  if (isScalar(old) && isScalar(node))
    return Object.assign(node, { comment: old.comment, commentBefore: old.commentBefore });
  const comments: string[] = [];
  visit(old, {
    Node: (_, { commentBefore, comment }) => void comments.push(commentBefore ?? '', comment ?? ''),
  });
  return Object.assign(node, { commentBefore: comments.filter(Boolean).join('\n') || undefined });
}

/** Writes in place, because the file may be a link or a mount. `advice` says what to do if that fails. */
export function save({ path, text }: YamlFile, advice: string): void {
  try {
    writeFileSync(path, text, { flush: true });
  } catch (error) {
    throw new InputError(`Cannot write ${path}: ${messageOf(error)}. ${advice}`);
  }
}
