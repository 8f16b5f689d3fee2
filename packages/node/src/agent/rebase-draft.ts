/** Signatures count under one roster only, so a draft that has lived through a change must be rebased. */
import {
  attempt,
  type Chain,
  type Citation,
  citedOutput,
  claimedEpoch,
  type Draft,
  type Evidence,
  Refusal,
  readCertificate,
  readEarlierReceipt,
  type Statement,
} from '@venire/protocol';
import type { Node } from '../node.ts';
import { DeclinedError } from './declined.ts';
import { agentNamed } from './messages.ts';

type EpochHistory = Pick<Node, 'home' | 'ledger' | 'ledgers'>;

/**
 * Auditors would reject an old receipt or citation as it is, and put an honest agent on probation. So a receipt names
 * its epoch, and a citation becomes unattested evidence. The recipients' indices are those of `epoch`.
 */
export function rebaseDraft(node: EpochHistory, draft: Draft, epoch: number): Draft {
  const { chain, roster } = node.home;
  if (chain.epochs === 1) return draft;
  const recipients = draft.recipients.map((index) => agentNamed(roster, chain.at(epoch).member(index).name));
  const evidence = draft.evidence.map((item) => {
    const rebased = rebaseItem(node, item);
    if (rebased?.kind === 'tool' && (roster.policy.attestedEvidence || roster.isHosted(rebased.tool)))
      throw stale('its evidence was signed under an earlier roster. Ask for it again');
    return rebased ?? item;
  });

  const staleTask = draft.request && signedEarlier(chain, draft.request, 'request');
  if (staleTask && recipients.length > 0 && roster.hasRequester)
    throw stale('its task was signed under an earlier roster. The requester must sign it again');
  const parents = draft.parents.filter((id) => node.ledger.proposal(id) || !node.ledgers.find(id));
  return { ...draft, recipients, evidence, parents, request: staleTask ? null : draft.request };
}

const stale = (detail: string): DeclinedError => new DeclinedError('wrong-roster', detail);

function rebaseItem(node: EpochHistory, item: Evidence): Evidence | undefined {
  if (item.kind === 'citation') return quote(node, item);
  const { chain, self } = node.home;
  const old = item.kind === 'receipt' && signedEarlier(chain, item.receipt, 'receipt');
  if (!old) return undefined;
  const { epoch, bytes, tool, input, output } = old;
  const read = attempt(() => readEarlierReceipt(chain.verifier(chain.epochs - 1), epoch, bytes));
  const counts = !(read instanceof Refusal) && read.caller === self.index;
  return counts ? { kind: 'receipt', receipt: bytes, epoch } : { kind: 'tool', tool, input, output };
}

function quote({ home: { chain }, ledgers }: EpochHistory, citation: Citation): Evidence | undefined {
  const epoch = claimedEpoch(citation.certificate);
  if (epoch >= chain.epochs - 1) return undefined;
  const { header } = readCertificate(chain.verifier(epoch), citation.certificate);
  // The new pool cannot see the old epoch's taint.
  const row = ledgers.find(header.id)?.row;
  if (row?.tainted || row?.state === 'revoked') throw stale('it rests on an output that was revoked');
  const output = citedOutput(header, citation);
  return {
    kind: 'tool',
    // No hosted tool can have this name.
    tool: `agent ${chain.at(epoch).member(header.signer).name}`,
    input: '',
    output: output.calls.length > 0 ? JSON.stringify(output) : output.text,
  };
}

function signedEarlier<Kind extends 'request' | 'receipt'>(
  chain: Chain,
  bytes: Uint8Array,
  kind: Kind,
): (Statement<Kind> & { epoch: number }) | undefined {
  for (let epoch = chain.epochs - 1; epoch >= 0; epoch--) {
    const statement = attempt(() => chain.verifier(epoch).statement(bytes, kind));
    if (!(statement instanceof Refusal))
      return epoch < chain.epochs - 1 ? { ...statement, epoch } : undefined;
  }
  return undefined;
}
