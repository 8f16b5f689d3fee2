/** The containers' entry point, with folders for volumes. `docker/check` runs it in containers. */
import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { BIN, scratch } from '../support/cluster.ts';

const inDocker = (name) => fileURLToPath(new URL(`../../docker/${name}`, import.meta.url));

let root: string;
const pathOf = (...parts) => join(root, ...parts);

function inContainer(volume, program, ...args) {
  mkdirSync(pathOf(volume), { recursive: true });
  const env = {
    PATH: `${root}:${process.env.PATH}`,
    CARDS: pathOf('cards'),
    CONFIG: inDocker('venire.yaml'),
  };
  return spawnSync(program, args, { cwd: pathOf(volume), env, encoding: 'utf8' });
}

const enrol = (role, name) => inContainer(name, inDocker('enrol'), role, name, '--', 'echo', 'started');

const cardOf = (name) => readFileSync(pathOf('cards', `${name}.json`), 'utf8');

const REFUSED = { status: 2, stdout: '', stderr: expect.stringMatching(/enrolled before.*Mount its volume/) };

beforeEach(() => {
  root = scratch();
  mkdirSync(pathOf('cards'));
  symlinkSync(BIN, pathOf('venire'));
  inContainer('elsewhere', 'sh', '-c', 'venire ceremony operator > "$CARDS/operator.key"');
});

afterEach(() => rmSync(root, { recursive: true }));

test('a second start keeps the keys, and a lost volume is not replaced', () => {
  expect(enrol('auditor', 'auditor-1')).toMatchObject({ status: 0, stdout: 'started\n' });
  const card = cardOf('auditor-1');
  expect(card).toContain('/dns4/auditor-1/tcp/4001');
  expect(enrol('auditor', 'auditor-1')).toMatchObject({ status: 0, stdout: 'started\n' });
  expect(cardOf('auditor-1')).toBe(card);

  rmSync(pathOf('auditor-1'), { recursive: true });
  expect(enrol('auditor', 'auditor-1')).toMatchObject(REFUSED);
  expect(readdirSync(pathOf('auditor-1'))).toEqual([]);
  expect(cardOf('auditor-1')).toBe(card);
});

test('nobody makes keys once the cluster is founded, even if its card is gone', () => {
  inContainer('elsewhere', 'touch', pathOf('cards', 'founded'));
  expect(enrol('agent', 'coder')).toMatchObject(REFUSED);
  expect(readdirSync(pathOf('coder'))).toEqual([]);
});

test("the operator's lost key is not replaced", () => {
  expect(enrol('operator', 'operator')).toMatchObject(REFUSED);
  expect(readdirSync(pathOf('operator'))).toEqual([]);
});
