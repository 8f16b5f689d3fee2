/** What the gateway must know of one of OpenAI's two APIs. */

import type { Output, UnattestedEvidence } from '@venire/protocol';
import { type Context, type Fields, isAbsent, isFields } from '@venire/records';
import { unreadable } from './errors.ts';
import type { Screen } from './screen.ts';

export interface Reply {
  id: unknown;
  output: Output;
  /** What the provider's own tools found while it answered. */
  evidence: UnattestedEvidence[];
  /** Written from what was read, so that no client can parse it into something else. */
  wire: string;
  onRelease?(): void;
}

export const DONE = '[DONE]';

export type StreamEvent = Fields | typeof DONE;

export interface Dialect {
  route: string;
  /** Throws an `InputError` that names the field. */
  contextOf(request: Fields): Context;
  /** The request as it may be sent on: the same object, if nothing in it reaches another agent's responses. */
  confine(request: Fields): Fields;
  /** In shadow mode, a reply or an event that the client has been shown. */
  onShown?(value: Fields): void;
  /** The same request, with one more message from the user. */
  withNote(request: Fields, note: string): Fields;
  /** The upstream's own error, if this reply or event is one. */
  failureIn(value: Fields): unknown;
  isLast(event: Fields): boolean;
  /** These two read what the screen has cleaned. */
  readWhole(reply: Fields, screen: Screen): Reply;
  readStream(events: StreamEvent[], screen: Screen): Reply;
  errorEvent(error: Fields): string;
}

export const sse = (event: StreamEvent, name?: unknown): string =>
  `${name ? `event: ${name}\n` : ''}data: ${event === DONE ? DONE : JSON.stringify(event)}\n\n`;

/** Like the checks on records, but it is the upstream that is at fault. */
export const expect = {
  fields(value: unknown, what: string): Fields {
    if (isFields(value)) return value;
    throw unreadable(`${what} that is not an object`);
  },
  list(value: unknown, what: string): unknown[] {
    if (isAbsent(value)) return [];
    if (Array.isArray(value)) return value;
    throw unreadable(`${what} that are not a list`);
  },
  text(value: unknown, what: string): string {
    if (isAbsent(value)) return '';
    if (typeof value === 'string') return value;
    throw unreadable(`${what} that is not text`);
  },
  index(value: unknown): number | undefined {
    if (isAbsent(value)) return undefined;
    if (typeof value === 'number' && Number.isSafeInteger(value) && value >= 0) return value;
    throw unreadable('an index that is not a whole number');
  },
};

/** Some servers send a call's arguments as an object. */
export const argumentsOf = (value: unknown): string =>
  isFields(value) ? JSON.stringify(value) : expect.text(value, "a call's input");
