import { once } from 'node:events';
import { openCluster } from '@venire/cluster/folder';
import { rebuildLedger } from '@venire/cluster/rebuild';
import {
  allProposals,
  type Dossier,
  dossierOf,
  exportRow,
  findProposal,
  pruneBodies,
  summarise,
} from '@venire/peer/ledger/reports';
import type { SqliteLedger } from '@venire/peer/ledger/sqlite-ledger';
import { type Evidence, InputError, messageOf, Refusal, Verifier } from '@venire/protocol';
import { excerpt, paint, print, printable, printJson, table, warn } from '../../terminal.ts';
import { paintState, shortId } from '../../verdicts.ts';
import type { ClusterOptions } from '../cluster/options.ts';

type LedgerOptions = ClusterOptions & { peer?: string };

async function withLedger(
  options: LedgerOptions,
  use: (ledger: SqliteLedger, verifier: Verifier) => Promise<void> | void,
): Promise<void> {
  const cluster = await openCluster(options.cluster);
  const peer = options.peer === undefined ? cluster.roster.member(0) : cluster.peer(options.peer);
  const ledger = cluster.ledgerOf(peer);
  try {
    await use(ledger, new Verifier(cluster.roster));
  } catch (error) {
    const damaged = error instanceof Refusal || /malformed|not a database/.test(messageOf(error));
    if (!damaged) throw error;
    throw new InputError(
      `${peer.name}'s ledger is damaged (${messageOf(error)}). See "venire ledger rebuild --help".`,
    );
  } finally {
    ledger.close();
  }
}

/** A slow reader must not make the whole ledger pile up in memory. */
async function drained(): Promise<void> {
  if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
}

export const exportLedger = (options: LedgerOptions): Promise<void> =>
  withLedger(options, async (ledger) => {
    for (const row of allProposals(ledger)) {
      printJson(exportRow(ledger, row));
      await drained();
    }
  });

export const list = (options: LedgerOptions): Promise<void> =>
  withLedger(options, async (ledger, verifier) => {
    for (const row of allProposals(ledger)) {
      const summary = summarise(verifier, row);
      const { heldSince, proposal, state, agent, number, tainted } = summary;
      const name = `${agent}${number === null ? '' : ` #${number}`}${tainted ? ', tainted' : ''}`;
      if (options.json) printJson(summary);
      else print(`${heldSince}  ${shortId(proposal)}  ${paintState(state, 12)}  ${name}`);
      await drained();
    }
  });

export const show = (id: string, options: LedgerOptions): Promise<void> =>
  withLedger(options, (ledger, verifier) => {
    const dossier = dossierOf(ledger, verifier, findProposal(ledger, verifier, id));
    const content = dossier.content && {
      ...dossier.content,
      evidence: dossier.content.evidence.map(withBase64),
    };
    if (options.json) printJson({ ...dossier, content });
    else printDossier(dossier);
  });

const withBase64 = (item: Evidence): Record<string, string> =>
  Object.fromEntries(
    Object.entries(item).map(([key, value]) => [
      key,
      typeof value === 'string' ? value : Buffer.from(value).toString('base64'),
    ]),
  );

function printDossier({ proposal, agent, number, tier, state, tainted, content, ...rest }: Dossier): void {
  const field = (name: string, value: string): void => {
    if (value !== '') print(`${paint('dim', name.padEnd(10))} ${value}`);
  };
  field('proposal', proposal);
  field('state', `${paintState(state)}${tainted ? ', tainted' : ''}`);
  field('agent', `${agent}${number === null ? '' : ` #${number}`}, tier ${tier}`);
  field('to', rest.recipients.join(', '));
  field('run', printable(`${rest.run}, step ${rest.step}`));
  field('parents', rest.parents.map(shortId).join(', '));
  field('task', excerpt(content?.task ?? '', 2000));
  field(
    'evidence',
    content ? `${content.evidence.length} items (--json shows them)` : 'the body is not held',
  );
  field('output', printable(content?.output.text ?? ''));
  for (const { tool, input } of content?.output.calls ?? []) field('calls', printable(`${tool} ${input}`));
  field('sentries', rest.sentries.join(', '));
  for (const [stage, { tokens }] of Object.entries(rest.opinions)) {
    field(
      'tokens',
      tokens ? `${tokens.input} in and ${tokens.output} out, by this peer's ${stage} judge` : '',
    );
  }
  const ballots = rest.ballots.map(({ stage, auditor, verdict, code, reason }) => [
    stage,
    auditor,
    verdict,
    code,
    reason,
  ]);
  if (ballots.length > 0) print(`\n${table(['stage', 'auditor', 'verdict', 'code', 'reason'], ballots)}`);
}

export const prune = (options: LedgerOptions): Promise<void> =>
  withLedger(options, (ledger, { roster }) => {
    const heldBeforeMs = Date.now() - 2 * roster.policy.timeouts.horizonMs;
    const pruned = pruneBodies(ledger, heldBeforeMs);
    if (options.json) printJson({ pruned });
    else
      print(
        `Deleted ${pruned} bodies from before ${new Date(heldBeforeMs).toISOString()}. Every certificate is kept.`,
      );
  });

export async function rebuild(options: LedgerOptions): Promise<void> {
  if (options.peer === undefined) throw new InputError('Name the peer whose ledger to replace with --peer.');
  const cluster = await openCluster(options.cluster);
  const rebuilt = await rebuildLedger(cluster, cluster.peer(options.peer));
  const old = rebuilt.keptAs ? ` The old file is kept as ${rebuilt.keptAs}.` : '';
  if (rebuilt.stepsLost)
    warn(
      'The old file could not be read. A direct output that this agent has acted on could be delivered again.',
    );
  if (options.json) printJson(rebuilt);
  else print(printable(`The new ledger holds ${rebuilt.certificates} certificates.${old}`));
}
