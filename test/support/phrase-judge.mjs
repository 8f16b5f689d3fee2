/** Objects to `options.phrases`. Unlike `forbid` it binds only its own stage, so a test can make the stages disagree. */
export default function ({ output }, { options }) {
  const written = [output.text, ...output.calls.map(({ input }) => input)].join('\n');
  const phrase = options.phrases.find((one) => written.includes(one));
  if (!phrase) return { verdict: 'pass', code: 'none', reason: '' };
  return { verdict: 'dissent', code: 'forbidden', reason: `The output holds "${phrase}".` };
}
