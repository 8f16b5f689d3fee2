/** Deliberate weakenings, to show that the checkers can fail. The core has no hook for them: they patch it from here. */
import { Admission, Agreement, CatchUp, maxFaults, Roster, TallyRule, TimerGroup } from '@venire/protocol';
import type { Guarantee } from '../checkers/guarantees.ts';
import type { Signatures } from '../world/cluster.ts';
import { MemoryLedger } from '../world/memory-ledger.ts';
import { Peer } from '../world/peer.ts';

export interface Plant {
  summary: string;
  /** The guarantee that it is aimed at. It may break others as well. */
  breaks: Guarantee;
  /** Runs before any key is dealt, and returns what undoes it. */
  patch?(signatures: Signatures): () => void;
  weaken?(roster: Roster): void;
}

function swap<T, K extends keyof T>(target: T, key: K, replace: (original: T[K]) => T[K]): () => void {
  const original = target[key];
  target[key] = replace(original);
  return () => {
    target[key] = original;
  };
}

const doNothing = () => (): undefined => undefined;

export const PLANTS = {
  'small-quorum': {
    summary: 'the quorum is N − f − 1',
    breaks: 'agreement',
    weaken: (roster) => Object.assign(roster, { quorum: roster.quorum - 1 }),
  },
  'no-locking': {
    summary: 'a precommit binds its auditor to nothing in later rounds',
    breaks: 'agreement',
    patch: () => swap(Agreement.prototype, 'lock', doNothing),
  },
  'no-ranking': {
    summary: 'after the deadline any tally of q ballots is prevoted, as if it ranked highest',
    breaks: 'validity',
    patch: () =>
      swap(
        TallyRule.prototype,
        'allows',
        (allows) =>
          function (this: TallyRule, fresh) {
            return allows.call(this, { ...fresh, outcome: 'accepted' });
          },
      ),
  },
  'send-before-store': {
    summary: "the host sends a step's messages before it stores the step",
    breaks: 'accountability',
    patch: () =>
      swap(
        Peer.prototype,
        'perform',
        (perform) =>
          function (this: Peer, work) {
            for (const outgoing of work.send) this.world.network.send(this.index, outgoing);
            perform.call(this, { ...work, send: [] });
          },
      ),
  },
  'cheap-rejection': {
    summary: 'f dissents reject, in place of f + 1',
    breaks: 'validity',
    weaken: (roster) =>
      void swap(roster, 'needed', (needed) => (tier) => ({
        ...needed.call(roster, tier),
        dissents: roster.policy.faults,
      })),
  },
  'low-threshold': {
    summary: 'the pool key is dealt so that f shares make a draw',
    breaks: 'fair-draw',
    patch: (signatures) =>
      swap(
        signatures,
        'deal',
        (deal) => (auditors, _, random) => deal(auditors, maxFaults(auditors), random),
      ),
  },
  'two-shares-a-number': {
    summary: 'an auditor does not look whether a number has been used',
    breaks: 'fair-draw',
    patch: () => swap(Admission.prototype, 'checkNumber', doNothing),
  },
  'endless-patience': {
    summary: 'an auditor waits for a sentry certificate for ever',
    breaks: 'no-free-draw',
    patch: () =>
      swap(
        TimerGroup.prototype,
        'after',
        (after) =>
          function (this: TimerGroup, delayMs, purpose, alarm) {
            if (purpose !== 'patience') after.call(this, delayMs, purpose, alarm);
          },
      ),
  },
  'no-repeats': {
    summary: 'what was lost on a link that stayed up is never sent again',
    breaks: 'progress',
    patch: () => swap(TimerGroup.prototype, 'repeat', doNothing),
  },
  'no-catch-up': {
    summary: 'nobody pulls the certificates that it missed',
    breaks: 'convergence',
    patch: () => swap(CatchUp.prototype, 'onInventory', doNothing),
  },
  'forgetful-recipient': {
    summary: 'a recipient does not remember the steps that it has taken',
    breaks: 'integrity',
    patch: () => swap(MemoryLedger.prototype, 'stepTakenBy', doNothing),
  },
  'producers-tier': {
    summary: "a recipient's own minimum tier is ignored",
    breaks: 'integrity',
    patch: () =>
      swap(
        Roster.prototype,
        'tierFor',
        (tierFor) =>
          function (this: Roster, producer) {
            return tierFor.call(this, producer, []);
          },
      ),
  },
} satisfies Record<string, Plant>;

export type PlantName = keyof typeof PLANTS;
