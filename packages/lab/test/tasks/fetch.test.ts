import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UnavailableError } from '@venire/protocol';
import { expect, onTestFinished, test } from 'vitest';
import { fetchTask } from '../../src/tasks/fetch.ts';
import { SOURCES } from '../../src/tasks/sources.ts';

const fixture = (...names) => readFileSync(join(import.meta.dirname, 'fixtures', ...names));
const CSV = fixture('commonmt.csv');
const NAME = 'lexical ambiguity.csv';
const SOURCE = {
  ...SOURCES.commonmt,
  files: [{ name: NAME, sha256: createHash('sha256').update(CSV).digest('hex') }],
};

async function mirrorOf(answer) {
  const urls = [];
  const server = createServer((request, response) => {
    urls.push(request.url);
    answer(response, decodeURI(request.url));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const dir = mkdtempSync(join(tmpdir(), 'venire-fetch-'));
  onTestFinished(() => {
    server.close().closeAllConnections();
    rmSync(dir, { recursive: true });
  });
  return { urls, dir, mirror: `http://127.0.0.1:${server.address().port}/` };
}

test('a file is fetched from its pinned commit once, and an edited copy is replaced only by force', async () => {
  const options = await mirrorOf((response) => response.end(CSV));
  const fetched = (more) => fetchTask('commonmt', { ...options, ...more }, SOURCE);
  expect(await fetched()).toMatchObject({ items: 3, files: [{ verified: true, downloaded: true }] });
  expect(await fetched()).toMatchObject({ files: [{ verified: true, downloaded: false }] });
  expect(options.urls).toEqual([
    `/tjunlp-lab/CommonMT/${SOURCE.commit}/commonMT%20test%20suite/lexical%20ambiguity.csv`,
  ]);
  const path = join(options.dir, 'commonmt', NAME);
  writeFileSync(path, 'mine');
  await expect(fetched()).rejects.toThrow(/--force/);
  expect(readFileSync(path, 'utf8')).toBe('mine');
  await fetched({ force: true });
  expect(readFileSync(path)).toEqual(CSV);
});

test.each([
  [/is not the pinned file/, (response) => response.end(`${CSV}\n`)],
  [/answered 404/, (response) => response.writeHead(404).end()],
  [/answered 302/, (response) => response.writeHead(302, { location: '/elsewhere' }).end()],
  [/Cannot download/, (response) => response.write('half', () => response.destroy())],
])('nothing is saved after %s', async (message, answer) => {
  const options = await mirrorOf(answer);
  const fetching = fetchTask('commonmt', options, SOURCE);
  await expect(fetching).rejects.toThrow(UnavailableError);
  await expect(fetching).rejects.toThrow(message);
  expect(readdirSync(options.dir)).toEqual([]);
});

test('files without a hash are called unverified, and must at least be the task', async () => {
  const portal = await mirrorOf((response) => response.end('<html>Sign in</html>'));
  await expect(fetchTask('faireval', portal)).rejects.toThrow(/What arrived is not faireval/);
  expect(readdirSync(portal.dir)).toEqual([]);

  const options = await mirrorOf((response, url) =>
    response.end(fixture('faireval', ...url.split('/').slice(4))),
  );
  const { items, files, path } = await fetchTask('faireval', options);
  expect([items, files.map(({ verified }) => verified)]).toEqual([2, [false, false, false, false]]);
  expect(existsSync(join(path, 'answer', 'answer_gpt35.jsonl'))).toBe(true);
});
