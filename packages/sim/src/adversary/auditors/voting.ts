/** Auditors that attack the agreement on the tally. */
import { type Header, type Lead, leaderOf, type MemberIndex, type Tally } from '@venire/protocol';
import { DISSENT, PASS } from '../../world/conditions.ts';
import { type Behaviour, firstTime } from '../byzantine-node.ts';
import { ownLead, Rigging, voteHeard } from './rigging.ts';

export const signBothWays: Behaviour = {
  role: 'auditor',
  summary:
    'tells half the pool one ballot and tally and half another, and votes with whoever it is talking to',
  tactic(mole, fire) {
    const { cabal, signer } = mole;
    const rigging = new Rigging(mole);
    const isNew = firstTime();
    const halves = ({ id }: Header): [MemberIndex[], MemberIndex[]] => {
      const targets = cabal.targets(id);
      return [targets.slice(0, targets.length >> 1), targets.slice(targets.length >> 1)];
    };
    return {
      hear(input) {
        const message = voteHeard(input);
        if (!message) return input;
        rigging.collect(message);
        for (const { kind, signer: voter, proposal, round, tally } of message.bundle.votes) {
          if (cabal.has(voter) || !isNew(`${proposal}/${round}/${kind}/${voter}`)) continue;
          mole.sendVote([voter], message.header, { votes: [signer.sign(kind, { proposal, round, tally })] });
        }
        return input;
      },
      intercept(message) {
        if (message.kind !== 'vote' && message.kind !== 'draw') return false;
        const { header } = message;
        const proposal = header.id;
        const [left, right] = halves(header);
        if (message.kind === 'draw') {
          fire();
          const ballots = [PASS, DISSENT].map((one) =>
            signer.sign('sentry-ballot', { proposal, ...one, reason: '' }),
          );
          mole.send([header.signer], { ...message, ballot: ballots[0] ?? null });
          mole.send(left, { ...message, ballot: ballots[1] ?? null });
          return true;
        }
        if (isNew(proposal)) {
          fire();
          mole.sendVote(left, header, { ballots: [signer.sign('pool-ballot', { proposal, ...PASS })] });
          mole.sendVote(right, header, {
            ballots: [signer.sign('pool-ballot', { proposal, ...DISSENT, reason: '' })],
          });
        }
        const lead = ownLead(mole, message);
        if (lead) {
          const rival = rigging.rival(header, lead.tally) ?? lead.tally;
          mole.sendVote(left, header, { leads: [lead] });
          mole.sendVote(right, header, { leads: [rigging.freshLead(header, lead.statement.round, rival)] });
        }
        return true;
      },
    };
  },
};

export const handPick: Behaviour = {
  role: 'auditor',
  summary: 'withholds its ballot, and leads with the lowest outcome that the ballots of its choice add up to',
  tactic(mole, fire) {
    const { cabal, roster, self, signer } = mole;
    const rigging = new Rigging(mole);
    const isNew = firstTime();
    return {
      // It leads before its own core would, so that the tally is there when the others' deadlines pass.
      hear(input) {
        const message = voteHeard(input);
        if (!message) return input;
        const { header, bundle } = message;
        const proposal = header.id;
        rigging.collect(message);
        const reached = Math.max(
          0,
          ...bundle.votes.flatMap((vote) => (cabal.has(vote.signer) ? [] : vote.round)),
        );
        const round = [reached, reached + 1].find((one) => leaderOf(roster, proposal, one) === self);
        const [tally] = round === undefined ? [] : rigging.tallies(header);
        if (round === undefined || !tally || !isNew(`${proposal}/${round}`)) return input;
        fire();
        const votes = [signer.sign('prevote', { proposal, round, tally: tally.digest })];
        mole.sendVote(roster.auditors, header, { leads: [rigging.freshLead(header, round, tally)], votes });
        return input;
      },
      intercept: ({ kind }) => kind === 'vote',
    };
  },
};

export const forgetLock: Behaviour = {
  role: 'auditor',
  summary:
    'gets a bare quorum to lock, lets the round fail, then leads and prevotes as if nothing were locked',
  tactic(mole, fire) {
    const { cabal, roster, self, signer } = mole;
    const rigging = new Rigging(mole);
    const isNew = firstTime();

    const lead = (header: Header, round: number, tally: Tally): void => {
      if (!isNew(`lead/${header.id}/${round}`)) return;
      const fresh = rigging.freshLead(header, round, tally);
      mole.sendVote([...cabal.bareQuorum(header.id), ...cabal.auditors], header, { leads: [fresh] });
      back(header, fresh);
    };

    const back = (header: Header, { statement: { proposal, round }, tally }: Lead): void => {
      if (!isNew(`${proposal}/${round}`)) return;
      fire();
      const prevote = signer.sign('prevote', { proposal, round, tally: tally.digest });
      mole.sendVote(cabal.bareQuorum(proposal), header, { votes: [prevote] });
      // Any sooner, and the lured would pass the polka on while the others could still precommit it.
      mole.after(3 * (round + 1) * roster.policy.timeouts.roundMs, () => {
        const nil = signer.sign('precommit', { proposal, round, tally: null });
        mole.sendVote(roster.auditors, header, { votes: [nil] });
        const rival = leaderOf(roster, proposal, round + 1) === self && rigging.rival(header, tally);
        if (rival) lead(header, round + 1, rival);
      });
    };

    return {
      hear(input) {
        const message = voteHeard(input);
        if (!message) return input;
        rigging.collect(message);
        for (const heard of message.bundle.leads) back(message.header, heard);
        return input;
      },
      intercept(message, to) {
        if (message.kind !== 'vote') return message.kind === 'certificate';
        const { header, bundle } = message;
        if (bundle.ballots.length > 0) mole.sendVote(to, header, { ballots: bundle.ballots });
        const own = ownLead(mole, message);
        if (own)
          lead(header, own.statement.round, (own.polka && rigging.rival(header, own.tally)) ?? own.tally);
        return true;
      },
    };
  },
};
