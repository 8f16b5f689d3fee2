import { expect, test } from 'vitest';
import { chrF } from '../../src/tasks/chrf.ts';

// From `CHRF().sentence_score` of sacreBLEU 2.6.0: nrefs:1|case:mixed|eff:yes|nc:6|nw:0|space:no.
test.each([
  ['The ferry left at dawn.', 'The ferry sailed at daybreak.', 35.4986176182],
  ['the ferry left', 'The Ferry Left', 28.4427609428],
  ['no no no no', 'no, not now', 17.7740434333],
  ['Go', 'Go home now.', 18.7165775401],
  ['Go home now.', 'Go', 47.9452054795],
  ['渡船 天亮 就走了🚢', '渡船天一亮就开走了🚢', 27.9668187997],
  ['a\u00a0b\tc', 'abc', 100],
  ['xyz', 'abc', 0],
  ['', 'abc', 0],
])('%j against %j is %d', (translation, reference, recorded) => {
  expect(100 * chrF(translation, reference)).toBeCloseTo(recorded, 8);
});
