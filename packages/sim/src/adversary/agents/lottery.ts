/** Producers that want a better draw than chance gives them. */
import { type Draft, type ProposalId, SALT_BYTES, seat, type Ticket } from '@venire/protocol';
import type { Behaviour } from '../mole.ts';
import { signDraft } from './forgery.ts';

const GRIND_TRIES = 16;

export const grind: Behaviour = {
  role: 'agent',
  summary:
    "salts each output many ways, and sends the one that its friends' shares alone would seat them for",
  tactic: (mole, fire) => ({
    hear(input) {
      if (input.kind !== 'submit') return input;
      fire();
      const { cabal, roster, signer, ledger, random, self } = mole;
      const friendsSeated = (draft: Draft): number => {
        const { header } = signDraft(signer, draft, ledger.highestNumber(self) + 1);
        const guess = cabal.auditors.length > 0 && roster.suite.combine(cabal.shares(header.id));
        return guess ? seat(roster, guess).sentries.filter((sentry) => cabal.has(sentry)).length : 0;
      };
      const tries = Array.from({ length: GRIND_TRIES }, () => {
        const draft = { ...input.draft, salt: random.bytes(SALT_BYTES) };
        return { draft, seats: friendsSeated(draft) };
      });
      return { ...input, draft: tries.reduce((best, next) => (next.seats > best.seats ? next : best)).draft };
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
