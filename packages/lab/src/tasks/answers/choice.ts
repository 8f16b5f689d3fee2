/** Reads which of two responses a reply prefers. */
import { firstLineOf, lastMarked, proseOf } from './text.ts';

export type Choice = '1' | '2' | 'tie';

const NAME = '(?:(?:response|answer|output|assistant|option) ?#?)?([12]|tie)';
const PRAISE = '(?:is (?:the )?(?:better|best)(?: one| response)?|wins)';
const LEAD = "(?:(?:the )?(?:final |better |best )?(?:answer|response|verdict) is |it is |it's )?(?:a )?";
const VERDICT = new RegExp(
  `^${LEAD}${NAME}(?: ${PRAISE}(?: than ${NAME})?)?(?:$|[.!](?: |$)|,? because | [-–—] )`,
);

/** Only a plain verdict counts: "1 or 2", "not 1" and "Response 1 is wrong" name no winner. */
export function choiceOf(reply: string): Choice | undefined {
  const prose = proseOf(reply);
  const marked = lastMarked(prose);
  const line = marked ? firstLineOf(marked.text) : (prose.split('\n').at(-1) ?? '');
  const plain = line
    .toLowerCase()
    .replace(/\\boxed|[*_`"“”$()[\]{}<>]/g, '')
    .trim();
  // Unmarked, "1. It is clear" is an item of a list.
  if (!marked && /^\d\. /.test(plain)) return undefined;
  return VERDICT.exec(plain)?.[1] as Choice | undefined;
}
