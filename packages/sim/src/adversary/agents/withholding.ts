/** Producers that show their work to some peers and not to others. */
import type { Behaviour } from '../byzantine-node.ts';

export const withholdBody: Behaviour = {
  role: 'agent',
  summary: 'shows the header to every auditor, and the body to a bare quorum or to one honest auditor',
  tactic: (mole, fire) => ({
    intercept(message, to) {
      if (message.kind !== 'proposal' || !message.body) return false;
      fire();
      const { cabal } = mole;
      const { id, number } = message.header;
      const shown = [...cabal.auditors, ...cabal.bareQuorum(id).slice(0, number === 2 ? 1 : undefined)];
      const among = (wanted: boolean): number[] => to.filter((auditor) => shown.includes(auditor) === wanted);
      mole.send(among(true), message);
      mole.send(among(false), { ...message, body: null });
      return true;
    },
  }),
};

export const withholdCertificate: Behaviour = {
  role: 'agent',
  summary: 'delivers with a sentry certificate that it hides from the pool, or shows to one auditor',
  tactic: (mole, fire) => ({
    intercept(message) {
      if (message.kind !== 'certificate') return message.kind === 'inventory';
      fire();
      const { cabal, random } = mole;
      mole.send(random.sample(cabal.honestAuditors, random.between(0, 1)), message);
      return true;
    },
  }),
};
