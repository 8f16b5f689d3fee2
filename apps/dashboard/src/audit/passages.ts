/** A body as the judges saw it, with the disputed values marked. */
import {
  attempt,
  type Body,
  type Chain,
  checkRequest,
  type Evidence,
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

function passageOf(exhibit: Exhibit, mark: Marker): Passage {
  const alone = (title: string, text: string): Passage => ({
    title,
    attested: null,
    parts: [{ label: null, text: mark(text) }],
  });
  switch (exhibit.kind) {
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

/** Item by item, so that one forged receipt hides none of the others. */
function evidenceOf(verifier: Verifier, header: Header, body: Body, item: Evidence, mark: Marker): Passage {
  if (item.kind !== 'receipt' && item.kind !== 'citation')
    return passageOf({ ...item, attested: false }, mark);
  const subject = examine(verifier, header, { ...body, request: null, evidence: [item] });
  const exhibit = 'evidence' in subject ? subject.evidence[0] : undefined;
  if (exhibit) return passageOf(exhibit, mark);
  const text = [{ text: 'reason' in subject ? subject.reason : '', mark: 'disputed' as const }];
  return { title: `A ${item.kind} that fails its check`, attested: null, parts: [{ label: null, text }] };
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
  const requested = attempt(() => checkRequest(verifier, header, body));
  return {
    task: {
      title: requested instanceof Refusal ? `Task, whose signature fails: ${requested.message}` : 'Task',
      attested: requested === true ? 'signed by a requester' : null,
      parts: [{ label: null, text: markGiven(body.task) }],
    },
    evidence: body.evidence.map((item) => evidenceOf(verifier, header, body, item, markGiven)),
    output: { title: 'Output', attested: null, parts: partsOf(body.output, markOutput) },
  };
}
