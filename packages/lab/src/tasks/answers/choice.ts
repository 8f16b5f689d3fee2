/** Reads which of two responses a reply prefers. */
import { firstLineOf, lastMarked, proseOf } from './text.ts';

export type Choice = '1' | '2' | 'tie';

const NAME = '(?:(?:response|answer|output|assistant|option) ?#?)?([12]|tie)';
const PRAISE = '(?:is (?:the )?(?:better|best)(?: one| response)?|wins)';
const LEAD =
  "(?:(?:the )?(?:final |better |best )?(?:answer|response|verdict|choice) is |it is |it's )?(?:a )?";
const OPENING =
  '(?:(?:overall|therefore|so|thus|hence|in (?:conclusion|short|summary|my (?:view|opinion))|on balance),? |(?:having|after|based on) [^,.]+, )?';
const OPINION = "(?:i(?: would|'d)? (?:(?:think|believe|say)(?: that)?|choose|pick|prefer) )?";
const VERDICT = new RegExp(
  `^${OPENING}${OPINION}${LEAD}${NAME}(?: ${PRAISE}(?: than ${NAME})?)?(?:$|[.!](?: |$)|,? because | [-–—] )`,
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
  // Without a mark, "1. It is clear" is an item of a list.
  if (!marked && /^\d\. /.test(plain)) return undefined;
  // Without a mark, the last sentence may be the verdict, unless it starts with a number as a list does.
  const last = marked ? '' : (plain.split(/(?<=[.!?]) +/).at(-1) ?? '');
  return ((/^\d/.test(last) ? null : VERDICT.exec(last)) ?? VERDICT.exec(plain))?.[1] as Choice | undefined;
}
