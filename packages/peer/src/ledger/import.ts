import {
  Agent,
  Auditor,
  attempt,
  holds,
  isParty,
  type Listing,
  type Message,
  Refusal,
  readCertificate,
  readFaultProof,
  Signer,
  Verifier,
} from '@venire/protocol';
import { stepKey } from '@venire/protocol/agent/inbox';
import type { Home } from '../home/home.ts';
import type { SqliteLedger } from './sqlite-ledger.ts';

const PAGE = 512;

/** Gives a peer's core the certificates and proofs in other ledgers, each verified, as if they had been sent. */
export function importCertificates(
  { roster, self, secrets }: Home,
  ledger: SqliteLedger,
  sources: SqliteLedger[],
): number {
  const verifier = new Verifier(roster);
  const equipment = { signer: new Signer(roster, self.index, secrets.identity), verifier, ledger };
  const core = secrets.share ? new Auditor(equipment, secrets.share) : new Agent(equipment);
  const receive = (message: Message): void =>
    ledger.write(core.step({ kind: 'received', from: 0, message }, Date.now()).store);
  let imported = 0;

  for (const source of sources) {
    for (const { proposal, path } of listingsOf(source)) {
      const row = ledger.proposal(proposal);
      const bytes = row && holds(row, path) ? undefined : source.certificate(proposal, path);
      const certificate = bytes && attempt(() => readCertificate(verifier, bytes));
      if (!certificate || certificate instanceof Refusal) continue;
      const { header } = certificate;
      if (self.role === 'agent' && !isParty(header, self.index)) continue;
      receive({ kind: 'certificate', certificate });
      imported++;
      // It may have acted on this already, and acting twice is worse than not at all.
      if (header.recipients.includes(self.index) && ledger.proposal(proposal)?.state === 'committed') {
        ledger.write([{ kind: 'step', key: stepKey(header), proposal }]);
      }
    }
  }
  for (const bytes of self.role === 'auditor'
    ? sources.flatMap((source) => [...source.faults().values()])
    : []) {
    const proof = attempt(() => readFaultProof(verifier, bytes));
    if (!(proof instanceof Refusal)) receive({ kind: 'fault', proof });
  }
  ledger.commit();
  return imported;
}

function* listingsOf(source: SqliteLedger): Iterable<Listing> {
  for (let page = source.certificatesAfter(0, PAGE); page.length > 0; ) {
    yield* page;
    page = source.certificatesAfter(page.at(-1)?.position ?? 0, PAGE);
  }
}
