import type { Behaviour } from '../byzantine-node.ts';
import { frame, rubberStamp } from './judging.ts';
import { signBothWays } from './voting.ts';

/** They are counted in the ledger, so that a restart does not put it back to sleep. */
const CERTIFICATES_TO_WAKE = 3;

export const sleeper: Behaviour = {
  role: 'auditor',
  summary: `is honest for ${CERTIFICATES_TO_WAKE} certificates, then rubber-stamps, frames and signs both ways`,
  tactic(node, fire) {
    const stamp = rubberStamp.tactic(node, fire);
    const accuse = frame.tactic(node, fire);
    const split = signBothWays.tactic(node, fire);
    let awake = false;
    return {
      onInput() {
        awake ||= node.ledger.certificatesAfter(CERTIFICATES_TO_WAKE - 1, 1).length > 0;
      },
      onVote: (message) => awake && split.onVote?.(message),
      judge: (request) => (awake ? (stamp.judge?.(request) ?? accuse.judge?.(request)) : undefined),
      intercept: (message, to) => awake && split.intercept?.(message, to) === true,
    };
  },
};
