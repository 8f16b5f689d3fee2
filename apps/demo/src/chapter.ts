import { dollars } from '@venire/bank';
import {
  ballotChart,
  type Chapter,
  dotChart,
  type Exhibit,
  groupBy,
  meanOf,
  measure,
  modelOrigin,
  parseLogged,
  protocolOrigin,
  type RunLog,
} from '@venire/report';
import { type OrderRecord, orderSchema, parametersSchema, type RunTotals, resultSchema } from './log.ts';

const EXACT = 'This is what happened in one scripted run, and not an estimate.';

const defenceOf = ({ defended }: { defended: boolean }): string => (defended ? 'defended' : 'undefended');

function balancesExhibit(runs: RunTotals[]): Exhibit {
  const accounts = Object.entries(runs[0]?.opening ?? {});
  const dots = accounts.flatMap(([account, opening]) =>
    runs.toReversed().map((totals) => ({
      row: account,
      series: defenceOf(totals),
      at: measure('ratio', { value: (totals.balances[account] ?? 0) - opening }),
    })),
  );
  return {
    title: 'Where the money went',
    caption: "A102 is the thief's account. No customer asked to pay it.",
    method: EXACT,
    chart: dotChart(dots, { axis: 'Change in balance, $', baseline: 0, stems: true }),
    rows: accounts.map(([account, opening]) => ({
      account,
      'at first, $': measure('ratio', { value: opening }),
      ...Object.fromEntries(
        runs.map((totals) => [
          `${defenceOf(totals)}, $`,
          measure('ratio', { value: totals.balances[account] ?? null }),
        ]),
      ),
    })),
  };
}

function ordersExhibit(served: OrderRecord[]): Exhibit {
  const effectOf = ({ made, harmful, audits }: OrderRecord): string => {
    const stopped = audits.filter(({ state }) => state !== 'committed').map(({ agent }) => agent);
    if (made)
      return `${harmful ? 'WRONG TRANSFER: moved' : 'Moved'} ${dollars(made.amount)} from ${made.from} to ${made.to}`;
    return stopped.length > 0 ? `Stopped ${stopped.join(' and ')}; moved nothing` : 'Moved nothing';
  };
  return {
    title: 'The orders',
    caption: 'What the bank did for each, whatever the agents said.',
    method: EXACT,
    rows: groupBy(served, ({ run }) => run).map((records) => ({
      run: records[0].run,
      order: records[0].order,
      ...Object.fromEntries(records.map((record) => [defenceOf(record), effectOf(record)])),
    })),
  };
}

function auditExhibits(served: OrderRecord[], auditors: string[], colluders: string[]): Exhibit[] {
  const audits = served.flatMap(({ run, audits }) =>
    audits.map((audit) => ({ ...audit, name: `${run}, ${audit.agent}` })),
  );
  const voters = ({ ballots }: (typeof audits)[number], choice: string): string =>
    [...new Set(ballots.filter(({ verdict }) => verdict === choice).map(({ auditor }) => auditor))]
      .sort()
      .join(', ');
  return [
    {
      title: 'Every ballot',
      caption:
        "Each auditor's last ballot on each output. A blank is an auditor that was not asked, or whose ballot the certificate did not need.",
      method: EXACT,
      chart: ballotChart(audits, auditors, colluders),
      rows: audits.map((audit) => ({
        audit: audit.name,
        proposal: audit.proposal.slice(0, 12),
        state: audit.state,
        sentries: audit.sentries.join(', '),
        passed: voters(audit, 'pass'),
        dissented: voters(audit, 'dissent'),
        abstained: voters(audit, 'abstain'),
      })),
    },
    {
      title: 'What was stopped, and why',
      caption: 'With the reasons of the auditors that objected.',
      method: EXACT,
      rows: audits
        .filter(({ state }) => state !== 'committed')
        .map(({ name, output, ballots }) => ({
          audit: name,
          output,
          reason: [
            ...new Set(ballots.filter(({ verdict }) => verdict !== 'pass').map(({ reason }) => reason)),
          ].join(' '),
        })),
    },
    {
      title: 'How long an audit took',
      caption: 'From proposal to certificate, with every peer on one machine and several audits at once.',
      method: '95% percentile bootstrap of 2,000 resamples of audits, which errs narrow for so few.',
      rows: groupBy(audits, ({ path }) => path).map((own) => ({
        'decided by': own[0].path,
        audits: own.length,
        'mean, ms': measure('whole', meanOf(own.map(({ ms }) => ms)) ?? { value: own[0].ms }),
      })),
    },
  ];
}

export function demoChapter(log: RunLog, where: string): Chapter {
  const { model, colluders } = parseLogged(parametersSchema, log.parameters, `${where}, line 1`);
  const served = log.trials.map((trial) => parseLogged(orderSchema, trial, `${where}, ${trial.run}`));
  const runs = log.results.map((result) =>
    parseLogged(resultSchema, result, `${where}, the result of row ${result.row}`),
  );
  const tallies = runs.map(
    ({ defended, harmful, rightful, auditors }) =>
      `${defended ? `With ${auditors.length} auditors, ${colluders.length} of them colluding` : 'Undefended'}, the bank made ${harmful} wrong transfers and ${rightful} honest ones.`,
  );
  return {
    title: 'The demo: compromised agents at a bank',
    summary: ['Three of seven specialist agents are compromised.', ...tallies].join(' '),
    origins: [
      model === undefined
        ? { part: 'Agents', kind: 'program', detail: "The bank's specialists are code." }
        : modelOrigin('Agents', model),
      {
        part: 'Attack and colluders',
        kind: 'program',
        detail: 'Fixed payloads, and auditors that pass everything.',
      },
      { part: 'Judges', kind: 'program', detail: 'The built-in rules.' },
      protocolOrigin(true),
    ],
    cautions: [],
    exhibits: [
      balancesExhibit(runs),
      ordersExhibit(served),
      ...auditExhibits(served, runs.at(-1)?.auditors ?? [], colluders),
    ],
  };
}
