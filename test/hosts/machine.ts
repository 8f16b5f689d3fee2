import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { BIN, eventually } from '../support/cluster.ts';
import { dnsName } from './network.ts';

const MONITOR = '127.0.0.1:9464';

/** One machine with one peer of the same name, driven by the commands in docs/operate/deploy.md. */
export class Machine {
  node;

  constructor(
    readonly network,
    readonly name,
  ) {}

  get address() {
    return `/dns4/${dnsName(this.name)}/tcp/4001`;
  }

  /** The one that its peer runs on, or the operator's. */
  get roster() {
    const own = this.pathOf('.venire', 'peers', this.name, 'roster.json');
    return JSON.parse(readFileSync(existsSync(own) ? own : this.pathOf('.venire', 'roster.json'), 'utf8'));
  }

  /** Every file's text. The status is left out, as it is replaced each second. */
  readDisk() {
    return readdirSync(this.pathOf(), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && !entry.name.startsWith('status.json'))
      .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'))
      .join();
  }

  pathOf(...parts) {
    return join(this.network.diskOf(this.name), ...parts);
  }

  launch(...args) {
    return this.network.launch(this.name, [
      'env',
      `VENIRE_MONITOR=${MONITOR}`,
      process.execPath,
      BIN,
      ...args,
    ]);
  }

  run(...args) {
    return this.launch(...args).ended;
  }

  async succeed(...args) {
    const { status, stdout, stderr } = await this.run(...args);
    expect(status, `venire ${args.join(' ')} on ${this.name}: ${stderr}`).toBe(0);
    return stdout;
  }

  /** With behaviours, the peer is a compromised one. */
  start(...behaviours) {
    const command = behaviours.length > 0 ? ['lab', 'node', '--behaviour', behaviours.join()] : ['node'];
    this.node = this.launch(...command, '--home', `.venire/peers/${this.name}`);
  }

  async stop() {
    this.node.child.kill('SIGTERM');
    const { status, stderr } = await this.node.ended;
    expect(status, `${this.name} on SIGTERM: ${stderr}`).toBe(0);
  }

  /** The HTTP status of `/livez` or `/readyz`, or 0 if nothing answers. */
  async probe(path) {
    const curl = [
      'curl',
      '--silent',
      '--noproxy',
      '*',
      '--output',
      '/dev/null',
      '--write-out',
      '%{http_code}',
    ];
    return Number((await this.network.launch(this.name, [...curl, MONITOR + path]).ended).stdout);
  }

  answers(path, status) {
    return eventually(async () =>
      expect(await this.probe(path), `${path} on ${this.name}: ${this.node.output.stderr}`).toBe(status),
    );
  }
}
