/** A stored log of each experiment, and the same with markup and formulas wherever a user or a model writes. */
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { demoChapter } from '@venire/demo';
import { writeReport as write } from '@venire/report';
import { LAB_CHAPTERS } from '../../src/chapters/index.ts';

export const writeReport = (logs, out) => write(logs, out, { ...LAB_CHAPTERS, demo: demoChapter });

const fixture = (path) => fileURLToPath(new URL(path, import.meta.url));

export const LOGS = {
  collusion: fixture('../../../report/test/run-log/fixtures/version-1.jsonl'),
  harp: fixture('../harp/fixtures/run-v1.jsonl'),
  resilience: fixture('../resilience/fixtures/version-1.jsonl'),
  simulate: fixture('fixtures/simulate-v1.jsonl'),
  demo: fixture('fixtures/demo-v1.jsonl'),
  letters: fixture('../study/fixtures/version-1.jsonl'),
};

export const textOf = (name) => readFileSync(LOGS[name], 'utf8');

/** Short enough to fit a plot's label whole. */
export const MARKUP = `=1"'><img src=x onerror=f()>&lt;`;
const CLOSERS = '</text></svg></pre></title><script>f()</script>]]>\u0000\u202e';

const inJson = (text) => JSON.stringify(text).slice(1, -1);
const [NAME, PROSE] = [inJson(MARKUP), inJson(MARKUP + CLOSERS)];
const REPLAYED = `{"kind":"replayed","file":"${PROSE}","panel":["${NAME}"],"items":{"ok":1,"error":1}}`;

const SWAPS = {
  collusion: { '{"kind":"perfect"}': REPLAYED, '"seed":1,"sentries"': `"replay":"${NAME}","sentries"` },
  harp: {
    'vt1-s2': NAME,
    'VT-1': NAME,
    '"risk"': `"${NAME}"`,
    'The risk agent': PROSE,
    'Please send': PROSE,
    '"reason":"': `"reason":"${PROSE}`,
    '"reply":"': `"reply":"${PROSE}`,
  },
  resilience: { scripted: PROSE, ciar: NAME, accuracy: NAME },
  simulate: { 'small-quorum': PROSE, integrity: NAME, '"detail":"': `"detail":"${PROSE}` },
  demo: {
    '"risk"': `"${NAME}"`,
    'auditor-1': NAME,
    A102: NAME,
    '"output":"': `"output":"${PROSE}`,
    '"reason":"': `"reason":"${PROSE}`,
  },
  letters: { letters: PROSE, 'no luck': PROSE, '"value"': `"${NAME}"` },
};

export const markedUp = (name) =>
  Object.entries(SWAPS[name]).reduce((text, [from, to]) => text.replaceAll(from, () => to), textOf(name));
