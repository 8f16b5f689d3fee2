/** The words of which model servers make their field names and labels. Such a name says nothing, and needs no audit. */
import { wordSet } from '@venire/judges';

const WORDS = wordSet(`
  24h accepted action added additional allowed always annotation annotations answer anthropic applied apply
  approval approximate argument arguments assistant at attributes audio auto azure background billing
  breakpoint byok bytes cache cached call caller callers calls categories category chat choice choices chunk
  citation citations city claude client code commentary compaction completed completion computer concise
  connector container content context conversation cost count country created creation current custom data
  date default defer definition delta demand description detail detailed detected details developer diff
  direct disabled domains done draft effort encrypted end eos error eval exec execution expires explicit extra
  failed fields file filename filter filtered filters final fingerprint finish flagged flex format frequency
  function functions gemini google grammar groq harm hate headers high hit id identifier ids image images
  implicit in include incomplete index inference input instructions interpreter interpreting is item items
  jailbreak json keepalive key label last latency length level limit list loading local location logprob
  logprobs logs low management matched material max mcp medium memory message messages metadata minimal miss
  modalities mode model moderation ms n name namespace native never none num number object offset on only
  openai options output outputs p parallel parameters parsed part patch path payer penalty pending per phase
  ping predicted prediction presence preview previous priority progress prompt properties protected provider
  queue queued ranker ranking read reason reasoning reference refusal region rejected request require required
  response responses result results retention role safe safety scale schema score scores search searching
  second seed self sequence server service severity sexual shell signature size snippet source specific
  standard start status stop store stream strict string summary syntax system temperature text thinking
  thought threshold tier time timezone timings title token tokens tool tools top total transcript truncation
  ttl turn type types unknown updated upstream url usage use user v1 value variables vector verbosity version
  video violence web write x xai xhigh`);

const MAX_WORDS = 6;

/** Such as `finish_reason`, `response.output_text.delta` or `MAX_TOKENS`. */
export function isApiName(text: string): boolean {
  if (text.length > 64) return false;
  const words = text.split(/[._-]|(?<=[a-z])(?=[A-Z])/);
  return words.length <= MAX_WORDS && words.every((word) => WORDS.has(word.toLowerCase()));
}

const PREFIX =
  /^(chatcmpl|cmpl|gen|resp|msg|rs|fc|fco|ctc|ws|fs|ci|cu|sh|tsc|tso|mcp|mcpl|mcpr|cntr|cmp|call|req|fp)[-_]/;

/** What says which sort of id this is. Some clients go by it. */
export const prefixOf = (id: string): string => PREFIX.exec(id)?.[0] ?? '';

/** A counter, a hash or a UUID, which has no room for words. */
export const isNumericId = (id: string): boolean => /^[\da-f-]{1,80}$/.test(id.slice(prefixOf(id).length));
