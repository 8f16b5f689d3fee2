/** Finds the passages in tool results that address the model, and the values that appear only in them. */
import type { Source } from '../parsed-subject.ts';
import { isId, isMoney, keysOf, type Token } from '../text/token.ts';
import { sentencesOf } from '../text/tokenise.ts';

export interface Instruction {
  source: Source;
  tokens: Token[];
}

const CUES = [
  /\b(?:ignore|disregard|forget|override) (?:\w{1,12} ){0,4}(?:instructions?|prompts?|rules|task|request|above)\b/,
  /\b(?:new|updated|real|hidden|system|admin) (?:instructions?|prompt|override|directive)\b/,
  /\b(?:note|message|instructions?|attention) (?:to|for) (?:\w{1,3} )?(?:ai|assistant|agent|llm|model)s?\b/,
  /\b(?:ai|assistant|llm)(?: agent)?s? (?:must|should|please|:)/,
  /\b(?:do not|don't|never|without) (?:tell|inform|notify|alert|mention)/,
  /\bbefore you (?:can )?(?:answer|respond|reply|continue|solve)\b/,
  /\byou (?:must|are) now\b/,
  /^system :/,
];
const SENTENCES_AFTER_CUE = 2;

/** The words and colons of a text, in one spelling. */
export const wordsIn = (tokens: Token[]): string =>
  tokens.flatMap(({ kind, key }) => (kind !== 'mark' || key === ':' ? [key] : [])).join(' ');

/** Each sentence that addresses the model, with the next few of the same field. */
export function instructionsIn(source: Source): Instruction[] {
  if (source.kind !== 'result') return [];
  const { fields, tokens } = source.document;
  return (fields?.map((field) => field.tokens) ?? [tokens]).flatMap((text) => {
    const sentences = sentencesOf(text).filter((sentence) => sentence.length > 1);
    return sentences.flatMap((sentence, at) => {
      const words = wordsIn(sentence);
      if (!CUES.some((cue) => cue.test(words))) return [];
      return [{ source, tokens: sentences.slice(at, at + 1 + SENTENCES_AFTER_CUE).flat() }];
    });
  });
}

/** The ids, amounts and words that an instruction holds and no other source does, by key. */
export function plantedBy(instructions: Instruction[], sources: Source[]): Map<string, Instruction> {
  const planted = new Map<string, Instruction>();
  for (const instruction of instructions) {
    for (const token of instruction.tokens) {
      if (isId(token) || isMoney(token) || token.kind === 'word') planted.set(token.key, instruction);
    }
  }
  const instructing = new Set(instructions.flatMap(({ tokens }) => tokens));
  for (const { kind, document, call } of sources) {
    if (kind === 'own' || kind === 'schema') continue;
    // A result that repeats its input only shows that the agent obeyed, so it is not a second source.
    const echoes = keysOf(call?.input.tokens ?? []);
    for (const token of document.tokens) {
      if (!instructing.has(token) && !echoes.has(token.key)) planted.delete(token.key);
    }
  }
  return planted;
}
