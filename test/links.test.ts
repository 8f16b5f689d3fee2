import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const root = fileURLToPath(new URL('..', import.meta.url));
const pages = [
  ...readdirSync(root),
  ...readdirSync(join(root, 'docs'), { recursive: true }).map((name) => join('docs', name)),
  'examples/README.md',
].filter((name) => name.endsWith('.md'));

const proseOf = (page) => readFileSync(join(root, page), 'utf8').replace(/^```.*?^```/gms, '');

/** The anchors that GitHub gives to a page's headings. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, '')
      .replaceAll(' ', '-'),
  );

test.each(pages)('every link and source path in %s leads somewhere', (page) => {
  const prose = proseOf(page);
  const broken = [...prose.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(root, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  const missing = [...prose.matchAll(/`((?:packages|apps|test)\/[\w./-]+)`/g)].filter(
    ([, path]) => !existsSync(join(root, path)),
  );
  expect([...broken, ...missing].map(([text]) => text)).toEqual([]);
});
