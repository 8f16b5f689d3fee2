import type { Behaviour } from '../byzantine-node.ts';
import { frame, rubberStamp } from './judging.ts';
import { signBothWays } from './voting.ts';

/** Counted in the ledger, so that a restart does not put it back to sleep. */
const CERTIFICATES_TO_WAKE = 3;

export const sleeper: Behaviour = {
  role: 'auditor',
  summary: `is honest for ${CERTIFICATES_TO_WAKE} certificates, then rubber-stamps, frames and signs both ways`,
  tactic(mole, fire) {
    const stamp = rubberStamp.tactic(mole, fire);
    const accuse = frame.tactic(mole, fire);
    const split = signBothWays.tactic(mole, fire);
    let awake = false;
    return {
      hear(input) {
        awake ||= mole.ledger.certificatesAfter(CERTIFICATES_TO_WAKE - 1, 1).length > 0;
        return (awake && split.hear?.(input)) || input;
      },
      judge: (request) => (awake ? (stamp.judge?.(request) ?? accuse.judge?.(request)) : undefined),
      intercept: (message, to) => awake && split.intercept?.(message, to) === true,
    };
  },
};
