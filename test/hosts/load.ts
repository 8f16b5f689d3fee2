import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { asJsonLines, bad, eventually, good, jsonLines } from '../support/cluster.ts';

/** A `venire audit` on an agent's machine that is fed as it runs. Every fourth output is wrong. */
export class Load {
  sent = 0;
  #audit;

  constructor(readonly machine) {
    this.#audit = machine.launch(
      'audit',
      '-',
      '--cluster',
      '.venire',
      '--agent',
      machine.name,
      '--concurrency',
      '6',
      '--json',
    );
  }

  get verdicts() {
    const { stdout } = this.#audit.output;
    return jsonLines(stdout.slice(0, stdout.lastIndexOf('\n') + 1));
  }

  get ended() {
    return this.#audit.ended;
  }

  send(count) {
    const numbers = Array.from({ length: count }, () => ++this.sent);
    const records = numbers.map((number) =>
      number % 4 === 0 ? bad(`bad-${number}`) : good(`good-${number}`),
    );
    this.#audit.child.stdin.write(asJsonLines(records));
  }

  /** Sends more, and waits until everything sent has the verdict that it deserves. */
  async decide(count) {
    this.send(count);
    await this.#hasVerdicts(this.sent);
    for (const { id, state } of this.verdicts)
      expect(state, id).toBe(id.startsWith('good') ? 'committed' : 'rejected');
  }

  /** Keeps audits going while the fault runs its course. `progress` waits for a few that are sent after it is called. */
  async during(fault) {
    let stopped = false;
    const feeding = (async () => {
      // The pause leaves a restarting auditor some of the processor.
      while (!stopped) await Promise.all([this.decide(2), sleep(500)]);
    })();
    const progress = () => Promise.race([feeding, this.#hasVerdicts(this.sent + 4)]);
    try {
      await progress();
      await fault(progress);
    } finally {
      stopped = true;
      await feeding;
    }
  }

  async finish() {
    this.#audit.child.stdin.end();
    await this.ended;
  }

  /** The limit is on the wait for each one, so a slow machine fails nothing. */
  async #hasVerdicts(count) {
    const { child, output } = this.#audit;
    for (let had = this.verdicts.length; had < count; had = this.verdicts.length) {
      await eventually(() => child.exitCode !== null || expect(this.verdicts.length).toBeGreaterThan(had));
      expect(child.exitCode, `the audit on ${this.machine.name} ended: ${output.stderr}`).toBeNull();
    }
  }
}
