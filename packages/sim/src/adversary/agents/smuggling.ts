/** Producers that try to get past a recipient's checks, or the checks on evidence. */
import { certify, cite, type Draft, SALT_BYTES, type Sendable, Signer } from '@venire/protocol';
import { type Behaviour, type ByzantineNode, firstTime } from '../byzantine-node.ts';
import { signDraft } from './forgery.ts';

const otherAgents = ({ roster, self }: ByzantineNode): number[] =>
  roster.members.flatMap(({ index }) => (roster.isAgent(index) && index !== self ? index : []));

export const replay: Behaviour = {
  role: 'agent',
  summary:
    'proposes each step twice, and delivers every certificate again and again to everyone, rejections too',
  tactic(mole, fire) {
    const isNew = firstTime();
    const { random, roster, ledger } = mole;
    const deliverAgain = (proposal: string): void => {
      const body = ledger.body(proposal);
      for (const path of ['direct', 'sentry', 'pool'] as const) {
        const bytes = ledger.certificate(proposal, path);
        if (!bytes || !body) continue;
        fire();
        mole.send(otherAgents(mole), { kind: 'delivery', certificate: { bytes }, body: { bytes: body } });
      }
    };
    return {
      hear(input) {
        if (input.kind !== 'submit') return input;
        const draft = { ...input.draft, salt: random.bytes(SALT_BYTES) };
        mole.feed({ kind: 'submit', ticket: -input.ticket, draft });
        return input;
      },
      notice(event) {
        if (event.kind !== 'recorded' || !isNew(`${event.path}/${event.header.id}`)) return;
        for (const delayMs of [0, random.between(1, 2 * roster.policy.timeouts.syncMs)]) {
          mole.after(delayMs, () => deliverAgain(event.header.id));
        }
      },
    };
  },
};

export const forgeReceipt: Behaviour = {
  role: 'agent',
  summary: "backs its output with a receipt that it signed itself, in its own name or in a tool host's",
  tactic: (mole, fire) => ({
    hear(input) {
      if (input.kind !== 'submit') return input;
      fire();
      const { roster, random, self } = mole;
      const host = otherAgents(mole).find((agent) => roster.agent(agent).hosts.length > 0) ?? self;
      const forger = random.pick([mole.signer, new Signer(roster, host, random.bytes(32))]);
      const receipt = forger.sign('receipt', {
        ...{
          run: input.draft.run,
          call: 'forged',
          caller: self,
          tool: roster.agent(host).hosts[0] ?? 'tool',
        },
        ...{ input: '{}', output: input.draft.output.text },
      });
      const evidence: Draft['evidence'] = [
        ...input.draft.evidence,
        { kind: 'receipt', receipt: receipt.bytes },
      ];
      return { ...input, draft: { ...input.draft, evidence } };
    },
  }),
};

export const launder: Behaviour = {
  role: 'agent',
  summary: "sends its output unaudited in a `direct` friend's name, then cites that as its evidence",
  tactic: (mole, fire) => ({
    hear(input) {
      if (input.kind !== 'submit') return input;
      const { roster, cabal, signer } = mole;
      const { draft } = input;
      // With no such friend, it can only lower its own tier.
      const mule = cabal.signers('agents').find(({ self }) => roster.agent(self).tier === 'direct') ?? signer;
      const recipients = otherAgents(mole).filter((agent) => agent !== mule.self);
      const { header, body } = signDraft(mule, { ...draft, step: `via-${draft.step}`, recipients }, null);
      const certificate = certify({ path: 'direct', header });
      const delivery: Sendable = { kind: 'delivery', certificate, body };
      fire();
      mole.send(recipients, delivery);
      const evidence = [...draft.evidence, cite(certificate.bytes, body)];
      return { ...input, draft: { ...draft, evidence, parents: [...draft.parents, header.id] } };
    },
  }),
};
