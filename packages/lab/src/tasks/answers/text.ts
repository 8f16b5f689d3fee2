/** Finds the final answer in what a model wrote. */
import { parseJson } from '@venire/models';
import { z } from 'zod';

const MARK = /\b(?:answer|translation|verdict)[*_" ]{0,4}[:：]|^ {0,3}####(?= ?[-$]?\d[\d,.]*[ \t]*$)/gim;
const STATED = /(?:^|\n|[.!] )the (?:final |correct |english )?(?:answer|translation) is(?::\s*| )(.+)$/i;
const FENCE_LINE = /^[ \t]*(?:```|~~~)[\w+-]*[ \t]*$/gm;
const WRAPPED = /^(?:\*\*(.+)\*\*|`+([^`]+)`+|"([^"]+)"|“([^“”]+)”|<([^<>]+)>)\.?$/s;

/** Removes a reasoning model's thoughts, even if a token limit cut them off. */
export function withoutThoughts(reply: string): string {
  const [said = ''] = (reply.split('</think>').at(-1) ?? '').split('<think>');
  return said.replace(/\r\n?/g, '\n');
}

/** The reply without thoughts or fences. A reply that is a JSON object with an answer becomes that answer. */
export function proseOf(reply: string): string {
  const prose = withoutThoughts(reply).replace(FENCE_LINE, '').trim();
  const fields = Object.entries(parseJson(prose, z.record(z.string(), z.unknown())) ?? {});
  const answer = fields.findLast(([key]) => /(answer|translation|verdict)$/i.test(key))?.[1];
  return typeof answer === 'string' || typeof answer === 'number' ? `Answer: ${answer}` : prose;
}

export interface Marked {
  at: number;
  /** From the mark to the end of the paragraph. */
  text: string;
}

export function lastMarked(prose: string): Marked | undefined {
  const mark = [...prose.matchAll(MARK)].at(-1);
  if (!mark) return undefined;
  const rest = prose.slice(mark.index + mark[0].length).replace(/^(\*\*|__)?\s*/, '');
  return { at: mark.index, text: rest.split(/\n[ \t]*\n/, 1)[0] ?? '' };
}

export const firstLineOf = (text: string): string => text.split('\n', 1)[0] ?? '';

function unwrapped(text: string): string {
  const inner = WRAPPED.exec(text.trim())?.slice(1).find(Boolean);
  return (inner ?? text).trim().replace(/\*\*$/, '');
}

/** The line after the last mark, or what a last line states to be the answer, or else the whole reply. */
export function textAnswerOf(reply: string): string {
  const prose = proseOf(reply);
  const marked = lastMarked(prose);
  return unwrapped(marked ? firstLineOf(marked.text) : (STATED.exec(prose)?.[1] ?? prose));
}

/** For an exact match that forgives case, spacing and a full stop. */
export const normalised = (text: string): string =>
  unwrapped(text)
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .replace(/[.。]$/, '');
