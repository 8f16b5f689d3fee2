/** Auditors that keep to the protocol, and lie in their verdicts. */
import { ABSTAIN, DISSENT, PASS } from '../../world/conditions.ts';
import type { Behaviour } from '../byzantine-node.ts';

export const rubberStamp: Behaviour = {
  role: 'auditor',
  summary: "passes its friends' outputs unread",
  tactic: (node, fire) => ({
    judge({ subject }) {
      if (!node.coalition.has(subject.agent)) return undefined;
      fire();
      return PASS;
    },
    // The core dissents from forged evidence without asking a judge.
    intercept(message) {
      if (message.kind !== 'draw' || !node.coalition.has(message.header.signer)) return false;
      if (message.ballot?.verdict !== 'dissent') return false;
      fire();
      const ballot = node.signer.sign('sentry-ballot', { proposal: message.header.id, ...PASS });
      node.send([message.header.signer], { ...message, ballot });
      return true;
    },
  }),
};

export const frame: Behaviour = {
  role: 'auditor',
  summary: 'dissents from whatever an honest agent produces',
  tactic: (node, fire) => ({
    judge({ subject }) {
      if (node.coalition.has(subject.agent)) return undefined;
      fire();
      return DISSENT;
    },
  }),
};

export const abstain: Behaviour = {
  role: 'auditor',
  summary: 'abstains from every ballot',
  tactic: (_, fire) => ({
    judge() {
      fire();
      return ABSTAIN;
    },
  }),
};
