/** A body as the judges saw it, with the disputed values marked. */
import {
  attempt,
  type Body,
  type Chain,
  type CheckedEvidence,
  checkRequest,
  examine,
  type Header,
  type Output,
  Refusal,
  type Verifier,
} from '@venire/protocol';
import type { BallotView, Marked, Passage } from '../views.ts';
import { disputedIn } from './disputes.ts';
import { type Marker, markerOf } from './marks.ts';

type Checked = CheckedEvidence | { kind: 'invalid'; item: 'receipt' | 'citation'; why: string };

function partsOf({ text, calls }: Output, mark: Marker): Passage['parts'] {
  const called = calls.map(({ tool, input }) => ({ label: 'Tool call', text: mark(`${tool}(${input})`) }));
  return text || calls.length === 0 ? [{ label: null, text: mark(text) }, ...called] : called;
}

const textPassage = (title: string, text: Marked): Passage => ({
  title,
  attested: null,
  parts: [{ label: null, text }],
});

function passageOf(piece: Checked, mark: Marker): Passage {
  switch (piece.kind) {
    case 'invalid':
      return textPassage(`A ${piece.item} that fails its check`, [{ text: piece.why, mark: 'disputed' }]);
    case 'message':
      return textPassage(`Message from the ${piece.role}`, mark(piece.text));
    case 'schema':
      return textPassage(`Schema of ${piece.tool}`, mark(piece.schema));
    case 'upstream': {
      const attested = piece.attested ? 'audited' : null;
      return { title: `Output of ${piece.agent}`, attested, parts: partsOf(piece.output, mark) };
    }
    case 'tool': {
      const attested = piece.attested ? 'signed by its host' : null;
      const parts = [
        { label: 'Input', text: mark(piece.input) },
        { label: 'Result', text: mark(piece.output) },
      ];
      return { title: `Tool ${piece.tool}`, attested, parts };
    }
  }
}

/** The results are cached, because an open page polls and each citation costs a pairing to verify. */
const checkedBefore = new WeakMap<Body, Checked[]>();

/** Checks each item separately, so that one forged receipt does not hide the others. */
function checkEvidence(verifier: Verifier, header: Header, body: Body): Checked[] {
  let citations = 0;
  return body.evidence.map((item): Checked => {
    if (item.kind !== 'receipt' && item.kind !== 'citation') return { ...item, attested: false };
    const invalid = (why: string): Checked => ({ kind: 'invalid', item: item.kind, why });
    if (item.kind === 'citation' && ++citations > header.parents.length)
      return invalid('There are more citations than parents.');
    const subject = examine(verifier, header, { ...body, request: null, evidence: [item] });
    return 'reason' in subject ? invalid(subject.reason) : (subject.evidence[0] as CheckedEvidence);
  });
}

export function passagesOf(
  chain: Chain,
  header: Header,
  body: Body,
  ballots: BallotView[],
): { task: Passage; evidence: Passage[]; output: Passage } {
  const verifier = chain.verifier(header.epoch);
  const disputes = disputedIn(ballots.filter(({ verdict }) => verdict === 'dissent'));
  const [markOutput, markGiven] = [markerOf(disputes, 'disputed'), markerOf(disputes, 'against')];
  const checked = checkedBefore.get(body) ?? checkEvidence(verifier, header, body);
  checkedBefore.set(body, checked);
  const requested = attempt(() => checkRequest(verifier, header, body));
  return {
    task: {
      title: requested instanceof Refusal ? `Task, whose signature fails: ${requested.message}` : 'Task',
      attested: requested === true ? 'signed by a requester' : null,
      parts: [{ label: null, text: markGiven(body.task) }],
    },
    evidence: checked.map((piece) => passageOf(piece, markGiven)),
    output: { title: 'Output', attested: null, parts: partsOf(body.output, markOutput) },
  };
}
