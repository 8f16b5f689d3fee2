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
import type { BallotView, Passage } from '../views.ts';
import { disputedIn } from './disputes.ts';
import { type Marker, markerOf } from './marks.ts';

function partsOf({ text, calls }: Output, mark: Marker): Passage['parts'] {
  const called = calls.map(({ tool, input }) => ({ label: 'Tool call', text: mark(`${tool}(${input})`) }));
  return text || calls.length === 0 ? [{ label: null, text: mark(text) }, ...called] : called;
}

function passageOf(exhibit: Checked, mark: Marker): Passage {
  const alone = (title: string, text: string): Passage => ({
    title,
    attested: null,
    parts: [{ label: null, text: mark(text) }],
  });
  switch (exhibit.kind) {
    case 'unsound':
      return {
        title: exhibit.title,
        attested: null,
        parts: [{ label: null, text: [{ text: exhibit.why, mark: 'disputed' }] }],
      };
    case 'message':
      return alone(`Message from the ${exhibit.role}`, exhibit.text);
    case 'schema':
      return alone(`Schema of ${exhibit.tool}`, exhibit.schema);
    case 'upstream': {
      const attested = exhibit.attested ? 'audited' : null;
      return { title: `Output of ${exhibit.agent}`, attested, parts: partsOf(exhibit.output, mark) };
    }
    case 'tool': {
      const parts = [
        { label: 'Input', text: mark(exhibit.input) },
        { label: 'Result', text: mark(exhibit.output) },
      ];
      return {
        title: `Tool ${exhibit.tool}`,
        attested: exhibit.attested ? 'signed by its host' : null,
        parts,
      };
    }
  }
}

type Checked = Exhibit | { kind: 'unsound'; title: string; why: string };

/** An open page asks again and again, and a citation costs a pairing. */
const checkedBefore = new WeakMap<Body, Checked[]>();

/** Item by item, so that one forged receipt hides none of the others. */
function checkEvidence(verifier: Verifier, header: Header, body: Body): Checked[] {
  let citations = 0;
  return body.evidence.map((item): Checked => {
    if (item.kind !== 'receipt' && item.kind !== 'citation') return { ...item, attested: false };
    const unsound = (why: string): Checked => ({
      kind: 'unsound',
      title: `A ${item.kind} that fails its check`,
      why,
    });
    if (item.kind === 'citation' && ++citations > header.parents.length)
      return unsound('There are more citations than parents.');
    const subject = examine(verifier, header, { ...body, request: null, evidence: [item] });
    return 'reason' in subject ? unsound(subject.reason) : (subject.evidence[0] as Exhibit);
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
