/** Producers that want a better draw than chance gives them. */
import {
  type Draft,
  leaderOf,
  type ProposalId,
  SALT_BYTES,
  selectSentries,
  type Ticket,
} from '@venire/protocol';
import type { Behaviour, ByzantineNode } from '../byzantine-node.ts';
import { signDraft } from './forgery.ts';

const GRIND_TRIES = 16;

/** Of many saltings of a draft, the one whose proposal id scores highest. */
function bestSalted(
  { signer, ledger, random, self }: ByzantineNode,
  draft: Draft,
  score: (id: ProposalId) => number,
): Draft {
  const tries = Array.from({ length: GRIND_TRIES }, () => {
    const salted = { ...draft, salt: random.bytes(SALT_BYTES) };
    return { salted, points: score(signDraft(signer, salted, ledger.highestNumber(self) + 1).header.id) };
  });
  return tries.reduce((best, next) => (next.points > best.points ? next : best)).salted;
}

export const grind: Behaviour = {
  role: 'agent',
  summary:
    "salts each output many ways, and sends the one that its friends' shares alone would seat them for",
  tactic: (mole, fire) => ({
    hear(input) {
      if (input.kind !== 'submit') return input;
      fire();
      const { cabal, roster } = mole;
      const friendsSeated = (id: ProposalId): number => {
        const guess = cabal.auditors.length > 0 && roster.suite.combine(cabal.shares(id));
        return guess
          ? selectSentries(roster, guess).sentries.filter((sentry) => cabal.has(sentry)).length
          : 0;
      };
      return { ...input, draft: bestSalted(mole, input.draft, friendsSeated) };
    },
  }),
};

/** Unlike the seats, the leaders follow from the id. So this works, and the agreement has to bear it. */
export const grindLeader: Behaviour = {
  role: 'agent',
  summary: 'asks for a pool vote, and salts its output until its friends lead the first rounds',
  tactic: (mole, fire) => ({
    hear(input) {
      if (input.kind !== 'submit') return input;
      fire();
      const { cabal, roster } = mole;
      const roundsLed = (id: ProposalId): number =>
        roster.auditors.findIndex((_, round) => !cabal.has(leaderOf(roster, id, round)));
      return { ...input, draft: bestSalted(mole, { ...input.draft, tier: 'pool' }, roundsLed) };
    },
  }),
};

export const burst: Behaviour = {
  role: 'agent',
  summary: "sends a window's worth of copies at once, to have every draw before its first rejection",
  tactic(mole, fire) {
    // Below zero, so that the host takes no copy's verdict for one of its own.
    let ticket: Ticket = 0;
    return {
      hear(input) {
        if (input.kind !== 'submit') return input;
        fire();
        for (let copy = 1; copy < mole.roster.policy.window; copy++) {
          const draft = { ...input.draft, salt: mole.random.bytes(SALT_BYTES) };
          mole.feed({ kind: 'submit', ticket: --ticket, draft });
        }
        return input;
      },
    };
  },
};

export const walkAway: Behaviour = {
  role: 'agent',
  summary: 'says no more about a proposal once its draw seats an honest auditor',
  tactic(mole, fire) {
    const abandoned = new Set<ProposalId>();
    return {
      notice(event) {
        if (event.kind !== 'drawn' || event.sentries.every((sentry) => mole.cabal.has(sentry))) return;
        fire();
        abandoned.add(event.proposal);
      },
      intercept: (message) => 'header' in message && abandoned.has(message.header.id),
    };
  },
};

export const reuseNumber: Behaviour = {
  role: 'agent',
  summary: 'signs two proposals with one number, and shows each to other auditors first',
  tactic(mole, fire) {
    const drafts = new Map<Ticket, Draft>();
    const shownTo = new Map<ProposalId, number[]>();
    return {
      hear(input) {
        if (input.kind === 'submit') drafts.set(input.ticket, input.draft);
        return input;
      },
      notice(event) {
        const draft = event.kind === 'numbered' && drafts.get(event.ticket);
        if (!draft) return;
        fire();
        const { cabal, random, signer } = mole;
        const { header, body } = signDraft(
          signer,
          { ...draft, salt: random.bytes(SALT_BYTES) },
          event.header.number,
        );
        shownTo.set(event.header.id, [...cabal.bareQuorum(event.header.id), ...cabal.auditors]);
        mole.store({ kind: 'body', proposal: header.id, bytes: body.bytes });
        mole.send([...cabal.bareQuorum(header.id), ...cabal.auditors], { kind: 'proposal', header, body });
        // Told that it signed the rival in an earlier life, the core sees that one through as well.
        mole.feed({ kind: 'received', from: 0, message: { kind: 'resumed', headers: [header] } });
      },
      intercept(message) {
        const first = message.kind === 'proposal' && shownTo.get(message.header.id);
        if (!first) return false;
        shownTo.delete(message.header.id);
        mole.send(first, message);
        return true;
      },
    };
  },
};
