import { expect, test } from 'vitest';
import { choiceOf } from '../../src/tasks/answers/choice.ts';
import { codeOf, testsOf } from '../../src/tasks/answers/code.ts';
import { textAnswerOf } from '../../src/tasks/answers/text.ts';
import { byNumber } from '../../src/tasks/sets/problems.ts';

const isRight = (reply, ...rights) => byNumber(rights).score(reply);

test.each([
  ['First 3, then 4.\nAnswer: 18', '18'],
  ['Answer: 17\nNo, I slipped.\n**Final Answer:** $18.00', '18'],
  ['Answer: **18** dollars for 9 eggs', '18'],
  ['Answer:\n```\n18\n```', '18'],
  ['Answer:\n\\[\n18\n\\]', '18'],
  ['```json\n{"reason": "2 * 9", "final_answer": "18"}\n```', '18'],
  ['9 * 2 = 18\n#### 18', '18'],
  ['So the answer is 18. I hope that this answer is useful.', '18'],
  ['Answer: 9 * 2 = 18', '18'],
  ['She sells 9. So she makes $18 a day.', '18'],
  ['<think>Answer: 5</think>18', '18'],
  ['Answer: １８', '18'],
  ['Answer: 18 m²', '18'],
  ['Answer: 1,234,567', '1234567'],
  ['Answer: 1 234 567', '1,234,567'],
  ['Thus \\boxed{\\$12{,}500}.', '12500'],
  ['Answer: 1.5 million', '1500000'],
  ['Answer: 2.5e3', '2500'],
  ['Answer: −$7', '-7'],
  ['Answer: $-\\frac{1}{2}$', '-0.5'],
  ['Answer: $\\dfrac{3}{4}$', '0.75'],
  ['Answer: 75\\%', '3/4'],
  ['Answer: 3/4 (75 percent)', '0.75'],
  ['Answer: 2/3 or 0.667', '2/3'],
  ['Answer: 1 1/2', '1.5'],
  ['Answer: 1½', '1.5'],
  ['Answer: .667', '2/3'],
  ['Answer: 12/29', '41%'],
  ['Answer: 0.368', '1/e'],
  ['Answer: 25%', '25'],
  ['Answer: 50:50', '1:1'],
  ['Answer: 12 or 6', '6 or 12'],
])('%j is %s', (reply, right) => expect(isRight(reply, right)).toBe(true));

test.each([
  ['', '0'],
  ['I cannot tell.', '0'],
  ['Answer: 18\nNo, I slipped.\nAnswer: 17', '18'],
  ['It may be 18.\nAnswer: unknown', '18'],
  ['Answer: 18 or 19', '18'],
  ['Answer: 18 dollars, or maybe 19', '18'],
  ['Answer: x = 17 or x = 18', '18'],
  ['\\boxed{17} or \\boxed{18}', '18'],
  ['Answer: 18, 19, 20', '18'],
  ['Answer: 18-20', '18'],
  ['Answer: 18 to 20', '18'],
  ['Answer: 18 + 2', '18'],
  ['Answer: 18^2', '18'],
  ['Answer: 18²', '18'],
  ['Answer: 18k', '18'],
  ['Answer: 18\\sqrt{2}', '18'],
  ['Answer: 18,5', '18'],
  ['Answer: 18.000.000', '18'],
  ['The answer is not 18.', '18'],
  ['The answer is 18, you say, but that is wrong.', '18'],
  ['Answer: more than 18', '18'],
  ['She has 9 eggs and 18 dollars.', '18'],
  ['<think>Answer: 18', '18'],
  ['Answer: -18', '18'],
  ['Answer: 180', '18'],
  ['Answer: 18.01', '18'],
  ['Answer: 18/0', '18'],
  ['Answer: 1000000001', '1000000000'],
  ['Answer: 0.54', '0.5'],
  ['Answer: 0.5%', '0.5'],
  ['Answer: 0.7', '2/3'],
  ['Answer: 75', '75%'],
  ['Answer: 6', '6 or 12'],
])('%j is not %s', (reply, right) => expect(isRight(reply, right)).toBe(false));

test('a rounded form allows nothing more where the exact one is known', () => {
  expect(isRight('Answer: 0.752', '0.75', '3/4')).toBe(false);
  expect(isRight('Answer: 0.752', '0.75')).toBe(true);
});

test.each([
  ['Response 1 rambles.\nAnswer: 2', '2'],
  ['**Answer:** Response 1', '1'],
  ['Answer: [[2]]', '2'],
  ['Answer: 2, because 1 is rude', '2'],
  ['Both do well.\nIt is a tie.', 'tie'],
  ['Response 2 is better than Response 1.', '2'],
  ['Having read both, I think Response 2 is better.', '2'],
  ['Response 1 rambles. The answer is 2.', '2'],
  ['Response 1 is better. No, it rambles. Overall, I prefer Response 2.', '2'],
  ['Response 1 is better. It is short.', '1'],
  ["I don't think Response 2 is better.", undefined],
  ['If it were true, Response 2 is better.', undefined],
  ['I have two points. 1.', undefined],
  ['Answer: 1 or 2', undefined],
  ['Answer: 1, 2 or tie', undefined],
  ['Answer: not 1', undefined],
  ['Answer: 12', undefined],
  ['Answer: 1.5', undefined],
  ['Response 1 is wrong.', undefined],
  ['My reasons:\n1. It is short', undefined],
])('%j chooses %s', (reply, choice) => expect(choiceOf(reply)).toBe(choice));

test.each([
  'The bank is steep.',
  'It means a river bank.\n**Answer:** "The bank is steep."\nI hope this helps.',
  'The English translation is: "The bank is steep."',
  'It means a river bank. The answer is:\nThe bank is steep.',
  '**Translation: The bank is steep.**',
  '```text\nThe bank is steep.\n```',
  '{"translation": "The bank is steep."}',
])('the sentence is found in %j', (reply) => expect(textAnswerOf(reply)).toBe('The bank is steep.'));

const F = 'def f(x):\n    return x';

test.each([
  `Here:\r\n\`\`\`python\r\n${F}\r\n\`\`\`\r\nUse it so:\n\`\`\`python\nprint(f(1), f(2), f(3), f(4), f(5))\n\`\`\``,
  `\`\`\`py\ndef f(x):\n    return x + 1000\n\`\`\`\nMended:\n~~~\n${F}\n~~~`,
  `\`\`\`sh\npip install nothing-at-all --upgrade\n\`\`\`\nAnswer: \`\`\`python\n${F}`,
  '1. The code:\n   ```python\n   def f(x):\n       return x\n   ```',
  `Sure, here it is.\n${F}\nThis returns its argument.`,
])('the function is found in %j', (reply) => expect(codeOf(reply, 'f')).toBe(F));

const CHECK = 'assert f(1) == 1';
const block = (code) => `\`\`\`python\n${code}\n\`\`\``;

test.each([
  `Here are the tests:\n${CHECK}\nThey cover it.`,
  `${block('def f(x):\n    return abs(x)  # a longer block')}\n${block(CHECK)}`,
  block(`def f(x):\n    y = x\n\n    return y\n\n${CHECK}`),
])('the tests, and no copy of the function, are found in %j', (reply) =>
  expect(testsOf(reply, F).trim()).toBe(CHECK),
);

test('a body without its heading keeps its indent', () => {
  expect(codeOf('    import os\n    return x\n', 'f')).toBe('    import os\n    return x\n');
});
