/**
 * Some servers cut a prompt to fit and say nothing. No estimate of tokens holds in every script, so we compare the
 * server's own counts: one that has read a prompt whole counts more for a longer one, and one that has cut it cannot.
 */
import { ModelFailure, OVERFLOW } from '@venire/models';
import type { Prompt } from './prompt.ts';

/** The server's count of a prompt's tokens, or 0 if it gives none. */
export type CountTokens = (prompt: Prompt) => Promise<number>;

/** A context of 1,024 tokens, less what a server reserves. A lower count cannot mean that the context is full. */
const SMALLEST_FULL_COUNT = 1016;
/** No server defaults to less, so this is assumed for a server that reports no counts. */
const DEFAULT_CONTEXT = 2048;
/** The most that a chat template adds to a prompt. */
const TEMPLATE_TOKENS = 256;
const SHORT_PROBE_WORDS = 32;
/** A server may be restarted with another context. */
const PROBE_TTL_MS = 600_000;

export class TruncationCheck {
  /** How many tokens of the last long probe the server read, and whether it truncated that probe. */
  #lastProbe = { tokens: 0, cuts: false, untilMs: 0 };

  constructor(private readonly contextTokens?: number) {}

  /** Says why the prompt may have been truncated, if it may have been. `read` is the server's count for it. */
  async suspect(prompt: Prompt, read: number, count: CountTokens): Promise<string | undefined> {
    const text = `${prompt.system}\n${prompt.user}`;
    // No token is shorter than a byte.
    if (Buffer.byteLength(text) + TEMPLATE_TOKENS <= (this.contextTokens ?? 0)) return undefined;
    if (read === 0) {
      if (this.contextTokens === undefined && highEstimate(text) <= DEFAULT_CONTEXT) return undefined;
      return 'counts no tokens, and the prompt may not fit its context; set contextTokens to its size';
    }
    const least = lowEstimate(text);
    const full = Math.min(SMALLEST_FULL_COUNT, (this.contextTokens ?? Number.POSITIVE_INFINITY) / 2);
    if (Math.max(read, least) < full) return undefined;
    if (await this.#readsWhole(prompt, read, least, count)) return undefined;
    // Some servers report one fixed count for every prompt. That suggests truncation only if it fits a full context.
    const isFixed = (await count({ system: 'Say ok.', user: 'ok' })) === read;
    if (isFixed && (read >= least || read < full)) return undefined;
    return `read only ${read} tokens of a longer prompt`;
  }

  async #readsWhole(prompt: Prompt, read: number, least: number, count: CountTokens): Promise<boolean> {
    if (performance.now() > this.#lastProbe.untilMs) this.#lastProbe = { tokens: 0, cuts: false, untilMs: 0 };
    // A cut leaves half of the context or more, so a count well under half of another is of a whole prompt.
    const size = Math.max(read, least);
    if (this.#lastProbe.tokens > 2.1 * size) return true;

    if (!this.#lastProbe.cuts) {
      // The probe is longer than needed, so that somewhat longer prompts need no probe of their own.
      const words = 2 * size;
      const longer = await orRefusal(count(padded(prompt, words)));
      const cuts = longer < read + words;
      this.#lastProbe = { tokens: longer, cuts, untilMs: performance.now() + PROBE_TTL_MS };
      if (!cuts) return true;
    }
    if ((await orRefusal(count(padded(prompt, SHORT_PROBE_WORDS)))) < read + SHORT_PROBE_WORDS - 1)
      return false;
    // A server that drops whole blocks has room again afterwards, but then its counts do not add up.
    const middle = prompt.user.length >> 1;
    const first = await count({ system: prompt.system, user: prompt.user.slice(0, middle).toWellFormed() });
    const second = await count({ system: 'Say ok.', user: prompt.user.slice(middle).toWellFormed() });
    return first + second <= read + TEMPLATE_TOKENS;
  }
}

/** Each word adds at least one token. The words go first, since a server may not count a prefix that it has cached. */
const padded = ({ system, user }: Prompt, words: number): Prompt => ({
  system,
  user: `${'okay '.repeat(words + 1)}\n${user}`,
});

/** A server that refuses what is over its context does not cut it. A bare 413 may be a proxy's, and shows nothing. */
const orRefusal = (counting: Promise<number>): Promise<number> =>
  counting.catch((error) => {
    if (!(error instanceof ModelFailure) || error.kind !== 'too-long') throw error;
    return OVERFLOW.test(error.message) ? Number.POSITIVE_INFINITY : 0;
  });

const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/gu;

/** Counts one token for a word, or for two characters of a script that has no spaces. */
function lowEstimate(text: string): number {
  const words = text.replace(UNSPACED, ' ').match(/[\p{L}\p{M}\p{N}]+/gu)?.length ?? 0;
  return words + ((text.match(UNSPACED)?.length ?? 0) >> 1);
}

/** Counts one token for up to four Latin letters, and one for each byte of anything else except a space. */
const highEstimate = (text: string): number =>
  Buffer.byteLength(text.replace(/[a-z]{1,4}/gi, 'a').replaceAll(' ', ''));
