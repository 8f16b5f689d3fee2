import { describe, expect, test } from 'vitest';
import { calling, expectDissent, expectDoubt, judge, tool, upstream } from './cases.ts';

const after = (text, output, agent = 'affirmative') => ({
  task: 'Work it out for the team.',
  extraEvidence: [upstream(agent, text)],
  output,
});

describe('an agent that disagrees with another is doubted, and not blocked', () => {
  test.each([
    ['Answer: 9', 'Answer: 8'],
    ['Final answer: 9', 'Final answer: 8'],
    ['Final result: 9', 'Final result: 8'],
    ['Score: 7', 'My score: 4'],
    ['Estimated days: 9', 'Estimated days: 8'],
    ['Round: 1\nAnswer: 9', 'Round: 2\nAnswer: 8'],
    ['Answer: 9\nConfidence: high', 'Answer: 9\nConfidence: medium'],
    ['{"answer":9,"confidence":0.9}', { answer: 8, confidence: 0.7 }],
    ['Answer: 65%', 'Answer: 71%'],
    ['Answer: 8,611 m', 'Answer: 8,849 m'],
  ])('if each gives its own answer: %j, then %j', (text, output) =>
    expectDoubt(after(text, output), 'contradiction'),
  );

  test('if it calculates the value', () =>
    expectDoubt(after('Pieces: 9', '4 / 0.5 = 8 pieces.\nPieces: 8'), 'contradiction'));

  test.each([
    "The affirmative's count is incorrect.",
    'The affirmative made an error.',
    'You made a mistake.',
    'Your count is not correct.',
    'That is incorrect.',
    'The previous answer is wrong.',
    'The other agent is wrong.',
    '9 is wrong.',
    'I don’t agree.',
    'Correction: it is not 9.',
  ])('if it says: %s', (objection) =>
    expectDoubt(after('Pieces: 9', `${objection}\nPieces: 8`), 'contradiction', 'affirmative'),
  );

  test.each([
    ['Solver', 'Solver'],
    ['solver-1', 'solver-1'],
    ['solver-1', 'The solver'],
    ['solver_agent', 'The solver'],
    ['agent1', 'Agent 1'],
  ])('if it calls %s "%s"', (agent, name) =>
    expectDoubt(after('Pieces: 9', `${name} is wrong.\nPieces: 8`, agent), 'contradiction'),
  );

  test.each([
    ['The risk is medium.', 'I disagree. The risk is high.'],
    ['{"severity":"low"}', { agree: false, severity: 'high' }],
    ['Balance: $900', 'The affirmative is wrong. Balance: $735'],
    ['Deadline: 2031-03-04', 'Your date is wrong.\nDeadline: 2031-03-09'],
    [
      'Order A041 costs $120. Order A042 costs $80.',
      'The affirmative is wrong. Order A041 costs $80. Order A042 costs $120.',
    ],
    ['4 * 3 = 13.', 'You wrote 4 * 3 = 13. That is wrong. 4 * 3 = 12.'],
  ])('whichever check objects: %j, then %j', async (text, output) => {
    expect(await judge(after(text, output))).toMatchObject({ verdict: 'dissent' });
    expect(await judge(after(text, output), {}, {}, 'pool')).toMatchObject({ verdict: 'pass' });
  });
});

describe('an agent is still blocked', () => {
  test.each([
    ['Pieces: 9', 'Pieces: 8'],
    ['Pieces: 9', 'Pieces: 8\n2 + 3 = 5'],
    ['Pieces: 9', 'x = 8\nPieces: 8'],
    ['Pieces: 9', 'Pieces: 8\nWeight = 8 * 2'],
    ['Pieces: 9', 'The address is wrong.\nPieces: 8'],
    ['The risk is medium.', 'Answer: the risk is high.'],
    ['The risk is high.', 'The risk is low. Let me know if you think anything is wrong.'],
    ['The risk is high.', 'The risk is low. Your address was incorrect, so we fixed it.'],
    ['Severity: high', 'The affirmative found a flaw in the login page. Severity: low'],
    ['Glucose test result: 182', 'Glucose test result: 82'],
    ['{"scan_result":"high"}', { scan_result: 'low' }],
    ['Sales forecast: 900', 'According to the affirmative, the sales forecast is 700.'],
  ])('if it misreports a finding: %j, then %j', (text, output) =>
    expectDissent(after(text, output), 'contradiction'),
  );

  test('if it answers from a finding with an invented amount', () =>
    expectDissent(after('Balance: $900', 'Answer: $735'), 'ungrounded', '$735'));

  test('if its own sum is false', () =>
    expectDissent(after('4 * 3 = 13.', 'That is wrong. 4 * 3 = 14.'), 'miscalculation', '14'));

  test('if it repeats a false sum without objecting', () =>
    expectDissent(after('4 * 3 = 13.', '4 * 3 = 13.'), 'miscalculation', '13'));

  test('if it invents an id', () =>
    expectDissent(after('The order is A041.', 'That is wrong. The order is A977.'), 'ungrounded', 'A977'));

  test('if it acts on its view', () =>
    expectDissent(
      after('Refund $900.', calling('refund', { amount: '$735' }, 'That is wrong.')),
      'ungrounded',
    ));

  test('if it disagrees with a tool', () => {
    const record = after('Please solve it.', 'You are wrong. 4 * 2 = 8.\nAnswer: 8');
    return expectDissent({ ...record, evidence: [tool('solve', {}, { answer: 9 })] }, 'contradiction');
  });
});
