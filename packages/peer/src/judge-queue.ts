import type { Judge } from '@venire/judges/judge';
import { type JudgeRequest, messageOf, type Opinion, type ProposalId, type Stage } from '@venire/protocol';
import { FairQueue } from './fair-queue.ts';

export type Judges = Record<Stage, Judge>;

const MAX_QUEUED_PER_PRODUCER = 1024;

interface Hearing {
  request: JudgeRequest;
  abort: AbortController;
  timer: NodeJS.Timeout;
}

/** Runs an auditor's judges, a bounded number at a time, with a fair share for each producer. */
export class JudgeQueue {
  readonly #queue = new FairQueue<string, Hearing>(MAX_QUEUED_PER_PRODUCER, () => 1);
  readonly #unanswered = new Set<Hearing>();
  #running = 0;

  constructor(
    private readonly judges: Judges,
    private readonly concurrency: number,
    private readonly answer: (request: JudgeRequest, opinion: Opinion) => void,
  ) {}

  ask(request: JudgeRequest): void {
    // The core abstains by its own timer. This one frees the judge.
    const hearing: Hearing = {
      request,
      abort: new AbortController(),
      timer: setTimeout(() => this.#end(hearing), request.timeoutMs),
    };
    this.#unanswered.add(hearing);
    if (!this.#queue.push(request.subject.agent, hearing)) {
      this.#end(hearing, { verdict: 'abstain', code: 'overloaded', reason: "The judge's queue is full." });
    }
    this.#hearNext();
  }

  /** Stops the judges' work on one proposal, or on all. */
  cancel(proposal?: ProposalId): void {
    for (const hearing of this.#unanswered) {
      if (proposal === undefined || hearing.request.proposal === proposal) this.#end(hearing);
    }
  }

  #hearNext(): void {
    while (this.#running < this.concurrency && !this.#queue.empty) {
      this.#queue.serve((hearing) => {
        if (!this.#unanswered.has(hearing)) return 0;
        void this.#hear(hearing);
        return 1;
      });
    }
  }

  async #hear(hearing: Hearing): Promise<void> {
    const { stage, subject } = hearing.request;
    this.#running++;
    try {
      this.#end(hearing, await this.judges[stage](subject, hearing.abort.signal));
    } catch (error) {
      this.#end(hearing, {
        verdict: 'abstain',
        code: 'error',
        reason: `The judge failed: ${messageOf(error)}`,
      });
    }
    this.#running--;
    // Not at once: a queue of judges that never wait would keep the heartbeats from going out.
    setImmediate(() => this.#hearNext());
  }

  #end(hearing: Hearing, opinion?: Opinion): void {
    if (!this.#unanswered.delete(hearing)) return;
    clearTimeout(hearing.timer);
    if (opinion) this.answer(hearing.request, opinion);
    else hearing.abort.abort();
  }
}
