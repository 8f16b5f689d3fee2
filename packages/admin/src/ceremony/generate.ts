/** A pool key with no dealer, from the operator's side. Only public values pass through here. */
import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Dialer } from '@venire/node';
import { ed25519Signer, isEndorsement, type RosterSpec, toHex } from '@venire/protocol';
import { DkgCoordinator } from './dkg-coordinator.ts';
import { Journal } from './journal.ts';
import { operatorKeyOf } from './operator.ts';
import { type DkgResult, seedOf } from './rounds/dkg-result.ts';
import { checkAccusation } from './rounds/findings.ts';
import { poolKeysOf } from './rounds/frost.ts';
import { type ListedAuditor, openList, signList } from './rounds/list.ts';
import { COMMITMENT } from './rounds/statements.ts';
import { COMBINE, COMMIT, DEAL, ENDORSE } from './routes.ts';

export interface CeremonyOptions {
  clusterDir: string;
  /** The operator's secret key. */
  operator: Uint8Array;
  dialer: Dialer;
  /** In the order of the new roster. */
  auditors: ListedAuditor[];
  threshold: number;
  epoch: number;
  predecessor: string | null;
  /** It runs until the terms are endorsed. */
  deadlineMs: number;
  signal?: AbortSignal;
  onNews?: (news: string) => void;
}

/** An open ceremony. End it with `finish` once the roster is stored, or with `abort`. */
export interface OpenCeremony extends DkgResult {
  /** Fires at the deadline and on an abort, with the error to throw as its reason. */
  signal: AbortSignal;
  /** Auditors endorse one set of terms, which must carry this outcome. A failure ends the ceremony. */
  endorse(terms: RosterSpec): Promise<string[]>;
  finish(): Promise<void>;
  abort(reason: string): Promise<void>;
}

/** Throws a `CeremonyError` that names who was absent or cheated. */
export async function generatePoolKey(options: CeremonyOptions): Promise<OpenCeremony> {
  const { operator, threshold, epoch, predecessor, deadlineMs, onNews } = options;
  const auditors = options.auditors.map(({ name, key, address }) => ({ name, key, address }));
  const own = { version: 1, operator: operatorKeyOf(operator), nonce: toHex(randomBytes(32)) } as const;
  const file = signList(
    { ...own, epoch, predecessor, deadlineMs, threshold, auditors },
    ed25519Signer(operator),
  );
  const list = openList(file, own.operator);
  const { id } = list;
  const sitting = new DkgCoordinator({ ...options, list, journal: new Journal(options.clusterDir) });
  onNews?.(
    `Began the key ceremony ${id.slice(0, 8)}: ${threshold} of ${auditors.length} auditors will make a draw.`,
  );

  // Nobody is shown a commitment until all are in, so nobody can choose its own to suit the others'.
  const commitments = await sitting.step('commit', COMMIT, file, (commitment, auditor) =>
    commitment.signer === auditor && COMMITMENT.isGenuine(list, commitment)
      ? checkAccusation(list, { kind: 'bad-commitment', commitment })
      : { reason: 'sent a commitment that it had not signed for this ceremony' },
  );
  onNews?.('Every auditor has committed to a secret.');
  await sitting.step('deal', DEAL, { id, commitments });

  let expected: DkgResult | undefined;
  const outcomeOf = (): DkgResult =>
    (expected ??= {
      ...poolKeysOf(commitments.map(({ body }) => body)),
      seed: seedOf(
        list,
        commitments.map((one) => COMMITMENT.signedDigestOf(one)),
      ),
    });
  await sitting.step('combine', COMBINE, { id }, (outcome) =>
    isDeepStrictEqual(outcome, outcomeOf())
      ? undefined
      : { reason: 'reported keys that the commitments do not give' },
  );
  onNews?.('Every auditor has checked its shares and computed the same pool key.');

  return {
    ...outcomeOf(),
    signal: sitting.signal,
    endorse(terms) {
      sitting.record({ poolKey: outcomeOf().poolKey });
      return sitting.step('endorse', ENDORSE, { id, terms }, (signature, auditor) =>
        isEndorsement(terms, auditor, signature) ? undefined : { reason: 'sent a bad endorsement' },
      );
    },
    finish: () => sitting.finish(),
    abort: (reason) => sitting.abort(reason),
  };
}
