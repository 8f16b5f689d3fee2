/** Takes Python out of what a model wrote. */
import { withoutThoughts } from './text.ts';

const OPENING = /^([ \t]*)(?:[^`~]*: *)?(`{3,}|~{3,})[ \t]*([\w+-]*)[^`]*$/;
/** A model may write endless blanks, on which the pattern would take quadratic time. */
const MAX_OPENING_CHARS = 200;
const PYTHON = /^(py|python3?|)$/i;
const FIRST_LINE = /^(?:(?:async )?def \w+\(|class \w+[(:]|import \w|from [\w.]+ import |@\w|\w+ = )/;
const ASSERTION = /^[ \t]*(?:assert\b|self\.assert)/m;
const FUNCTION = /^def (\w+)\(.*(?:\n(?:[ \t)].*|$))*/gm;
const PROSE = /^(?:\*\*|[A-Z][a-z']*[,:]? [A-Za-z`]|[A-Z][a-z]+:$)/;

/**
 * Takes the last fenced block that defines `name`, or else the longest, since a short one tends to show usage.
 * If there is no fence, it takes the lines between the prose.
 */
export function codeOf(reply: string, name?: string): string {
  const lines = withoutThoughts(reply).split('\n');
  const blocks = blocksOf(lines);
  if (blocks.length === 0) return unfenced(lines);
  const defining = name === undefined ? undefined : blocks.findLast((block) => defines(block, name));
  return defining ?? blocks.reduce((longest, block) => (block.length >= longest.length ? block : longest));
}

/**
 * The Python in a tester's reply, or nothing if it asserts nothing. A tester's own copy of one of the
 * functions in `code` is left out, since the copy would be tested instead of the original.
 */
export function testsOf(reply: string, code: string): string | undefined {
  const lines = withoutThoughts(reply).split('\n');
  const blocks = blocksOf(lines);
  const start = lines.findIndex((line) => ASSERTION.test(line) || FIRST_LINE.test(line));
  const python = blocks.length > 0 ? blocks : [untilProse(lines.slice(Math.max(0, start)))];
  const tests = python
    .filter((block) => ASSERTION.test(block))
    .join('\n')
    .replace(FUNCTION, (whole, name) => (defines(code, name) ? '' : whole));
  return ASSERTION.test(tests) ? tests : undefined;
}

const defines = (code: string, name: string): boolean =>
  code.split('\n').some((line) => line.startsWith(`def ${name}(`));

export const fenced = (code: string): string => {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}python\n${code.trimEnd()}\n${fence}`;
};

/** A block that a token limit left open runs to the end. */
function blocksOf(lines: string[]): string[] {
  const blocks: string[] = [];
  for (let at = 0; at < lines.length; at++) {
    const [, indent = '', fence, language = ''] =
      OPENING.exec(lines[at]?.slice(0, MAX_OPENING_CHARS) ?? '') ?? [];
    if (fence === undefined) continue;
    const body: string[] = [];
    const closing = new RegExp(`^[ \\t]{0,${indent.length + 3}}${fence}+\\s*$`);
    for (at++; at < lines.length && !closing.test(lines[at] ?? ''); at++) body.push(lines[at] ?? '');
    const code = body.map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line)).join('\n');
    if (PYTHON.test(language) && code.trim() !== '') blocks.push(code);
  }
  return blocks;
}

function unfenced(lines: string[]): string {
  // An indented start is a function's body.
  const isBody = /^\s/.test(lines.find((line) => line.trim() !== '') ?? '');
  const start = lines.findIndex((line) => FIRST_LINE.test(line));
  return untilProse(isBody || start < 0 ? lines : lines.slice(start));
}

function untilProse(lines: string[]): string {
  const kept: string[] = [];
  let inString = false;
  for (const line of lines) {
    if (!inString && PROSE.test(line)) break;
    if ((line.match(/"""|'''/g)?.length ?? 0) % 2 === 1) inString = !inString;
    kept.push(line);
  }
  return kept.join('\n');
}
