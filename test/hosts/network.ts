/**
 * Machines on one switch, made of Linux namespaces. None has a route to anything else.
 * The namespaces have no names: each lasts as long as its processes, and those die with this one, even on kill -9.
 */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratch, WITHOUT_EXTRA_CERTIFICATES } from '../support/cluster.ts';

const env = { ...process.env, ...WITHOUT_EXTRA_CERTIFICATES, PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
const DIE_WITH_PARENT = ['setpriv', '--pdeathsig', 'KILL'];

const enter = (pid, ...kinds) => ['nsenter', `--target=${pid}`, '--preserve-credentials', '--user', ...kinds];

const shell = ([program, ...args], script) =>
  execFileSync(program, [...args, 'sh', '-ec', script], { env, encoding: 'utf8', stdio: 'pipe' });

export const dnsName = (name) => `${name}.venire.test`;

export class Network {
  #root = scratch();
  #running = new Set();
  #addresses = new Map();
  #entries = new Map();
  #switch;

  async build(names) {
    for (const [index, name] of names.entries()) this.#addresses.set(name, `10.77.0.${index + 1}`);
    const lines = [...this.#addresses].map(([name, address]) => `${address} ${dnsName(name)}\n`);
    try {
      this.#switch = await this.#hold(['unshare', '--user', '--map-root-user', '--net']);
      this.#atSwitch('ip link add name switch type bridge; ip link set switch up');
      this.heal();
      for (const [port, name] of names.entries()) await this.#plugIn(name, `port${port}`, lines.join(''));
    } catch (error) {
      throw new Error(
        'Cannot make the test network. It needs Linux with bridges and nftables, the programs that .ci/hosts ' +
          `installs, and root or unprivileged user namespaces. ${error.message}`,
      );
    }
  }

  /** A machine's disk, as the test sees it. On the machine it is the working folder. */
  diskOf(name) {
    return join(this.#root, name);
  }

  /** `output` grows as the program runs, and `ended` gives it with the exit status. */
  launch(name, command) {
    return this.#launch([...this.#entries.get(name), 'env', `--chdir=${this.#root}`], command);
  }

  /** Packets between the two sides vanish, with no reset to tell the sender. */
  partition(left, right) {
    const [a, b] = [left, right].map((side) => `{ ${side.map((name) => this.#addresses.get(name))} }`);
    this.#drop(`ip saddr ${a} ip daddr ${b}`, `ip saddr ${b} ip daddr ${a}`);
  }

  lose(percent) {
    this.#drop(`ether type ip numgen random mod 100 lt ${percent}`);
  }

  heal() {
    this.#drop();
  }

  /** Since the present fault began. */
  get droppedPackets() {
    const counters = this.#atSwitch('nft list ruleset').matchAll(/packets (\d+)/g);
    return [...counters].reduce((sum, [, packets]) => sum + Number(packets), 0);
  }

  async dispose() {
    const running = [...this.#running];
    for (const { child } of running) child.kill('SIGKILL');
    await Promise.all(running.map(({ ended }) => ended));
    rmSync(this.#root, { recursive: true, force: true });
  }

  async #plugIn(name, port, hostsFile) {
    const disk = this.diskOf(name);
    mkdirSync(disk);
    writeFileSync(join(disk, 'hosts'), `127.0.0.1 localhost\n${hostsFile}`);
    const pid = await this.#hold([...enter(this.#switch), 'unshare', '--net', '--mount']);
    this.#entries.set(name, enter(pid, '--net', '--mount'));
    this.#atSwitch(`
      ip link add name ${port} type veth peer name eth0 netns ${pid}
      ip link set ${port} master switch up`);
    // The last mount hides every other machine's disk under this one's.
    shell(
      this.#entries.get(name),
      `ip link set lo up
      ip address add ${this.#addresses.get(name)}/24 dev eth0
      ip link set eth0 up
      mount --no-mtab --bind '${disk}/hosts' /etc/hosts
      mount --no-mtab --bind '${disk}' '${this.#root}'`,
    );
  }

  /** Starts a process that keeps new namespaces alive, and gives its id once it is inside them. */
  async #hold(unshare) {
    const { child, ended } = this.#launch(unshare, ['sh', '-c', 'echo; exec cat']);
    const { stderr } = await Promise.race([once(child.stdout, 'data'), ended]);
    if (stderr !== undefined) throw new Error(stderr);
    return child.pid;
  }

  #launch([program, ...args], command) {
    const child = spawn(program, [...args, ...DIE_WITH_PARENT, ...command], { env, detached: true });
    const output = { stdout: '', stderr: '' };
    for (const stream of ['stdout', 'stderr']) {
      child[stream].setEncoding('utf8').on('data', (text) => {
        output[stream] += text;
      });
    }
    child.stdin.on('error', () => {});
    child.on('error', (error) => {
      output.stderr += error.message;
    });
    const ended = new Promise((settle) => child.on('close', (status) => settle({ status, ...output })));
    const launched = { child, output, ended };
    this.#running.add(launched);
    void ended.then(() => this.#running.delete(launched));
    return launched;
  }

  #atSwitch(script) {
    return shell(enter(this.#switch, '--net'), script);
  }

  /** Replaces the switch's rules in one transaction. */
  #drop(...matches) {
    this.#atSwitch(`nft '
      flush ruleset
      table bridge faults {
        chain forward {
          type filter hook forward priority 0
          ${matches.map((match) => `${match} counter drop`).join('\n')}
        }
      }'`);
  }
}
