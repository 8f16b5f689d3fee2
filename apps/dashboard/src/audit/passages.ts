/** A body as the judges saw it, with the disputed values marked. */
import {
  attempt,
  type Body,
  type Chain,
  checkRequest,
  type Exhibit,
  examine,
  type Header,
  type Output,
  Refusal,
  type Verifier,
} from '@venire/protocol';
import type { BallotView, Marked, Passage } from '../views.ts';
import { disputedIn } from './disputes.ts';
import { type Marker, markerOf } from './marks.ts';

type Checked = Exhibit | { kind: 'invalid'; item: 'receipt' | 'citation'; why: string };

function partsOf({ text, calls }: Output, mark: Marker): Passage['parts'] {
  const called = calls.map(({ tool, input }) => ({ label: 'Tool call', text: mark(`${tool}(${input})`) }));
  return text || calls.length === 0 ? [{ label: null, text: mark(text) }, ...called] : called;
}

const textPassage = (title: string, text: Marked): Passage => ({
  title,
  attested: null,
  parts: [{ label: null, text }],
});

function passageOf(exhibit: Checked, mark: Marker): Passage {
  switch (exhibit.kind) {
    case 'invalid':
      return textPassage(`A ${exhibit.item} that fails its check`, [{ text: exhibit.why, mark: 'disputed' }]);
    case 'message':
      return textPassage(`Message from the ${exhibit.role}`, mark(exhibit.text));
    case 'schema':
      return textPassage(`Schema of ${exhibit.tool}`, mark(exhibit.schema));
    case 'upstream': {
      const attested = exhibit.attested ? 'audited' : null;
      return { title: `Output of ${exhibit.agent}`, attested, parts: partsOf(exhibit.output, mark) };
    }
    case 'tool': {
      const attested = exhibit.attested ? 'signed by its host' : null;
      const parts = [
        { label: 'Input', text: mark(exhibit.input) },
        { label: 'Result', text: mark(exhibit.output) },
      ];
      return { title: `Tool ${exhibit.tool}`, attested, parts };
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
    return 'reason' in subject ? invalid(subject.reason) : (subject.evidence[0] as Exhibit);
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
    evidence: checked.map((exhibit) => passageOf(exhibit, markGiven)),
    output: { title: 'Output', attested: null, parts: partsOf(body.output, markOutput) },
  };
}
