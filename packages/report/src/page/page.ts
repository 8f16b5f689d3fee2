/** The whole report. `html` escapes every value, and the page's security policy also forbids scripts and requests. */
import { basename } from 'node:path';
import { nameOfFile } from '@venire/files';
import { html, raw } from 'hono/html';
import type { Chapter, Origin } from '../chapter.ts';
import { OPENING } from '../file.ts';
import type { RunLog } from '../run-log/reader.ts';
import { visible } from '../visible.ts';
import { comparisonMarkup } from './comparison.ts';
import { exhibitMarkup, type Markup } from './exhibit.ts';
import { STYLE } from './style.ts';

export interface RunSection
  extends Chapter,
    Pick<RunLog, 'experiment' | 'startedAt' | 'endedAt' | 'parameters'> {
  path: string;
}

/** A report may be shared, so it leaves out the log's folder. */
const fileOf = ({ path }: RunSection): string => basename(nameOfFile(path));

const KINDS: Record<Origin['kind'], string> = {
  model: 'Models',
  replay: 'Replays',
  program: 'Programs',
  'not recorded': 'Not recorded',
};

const UNENDED = 'This run was cut short, or is still going. The figures are for what its log holds.';

const momentOf = (iso: string): string => iso.replace(/T(\d\d:\d\d).*Z$/, ' $1 UTC');

const originsLine = (origins: Origin[]): string =>
  Object.entries(KINDS)
    .flatMap(([kind, heading]) => {
      const own = origins.filter((origin) => origin.kind === kind);
      const parts = [...new Set(own.map(({ part }) => part.toLowerCase()))].join(', ');
      const models = [...new Set(own.flatMap(({ model }) => model ?? []))].join(', ');
      return own.length === 0 ? [] : `${heading}: ${parts}${models && ` (${models})`}.`;
    })
    .join(' ');

function runMarkup(run: RunSection, index: number, { length }: RunSection[]): Markup {
  const { title, summary, origins, comparisons = [], endedAt } = run;
  const prefix = length > 1 ? `${index + 1}.` : '';
  const exhibits = run.exhibits.filter(({ rows }) => rows.length > 0);
  const cautions = [...(endedAt === null ? [UNENDED] : []), ...run.cautions];
  const footnote = [originsLine(origins), ...cautions].join(' ');
  return html`<section id="run-${index + 1}">
<h2>${title}</h2>
<p class="note">From <code>${fileOf(run)}</code>, started ${momentOf(run.startedAt)}${endedAt && `, ended ${momentOf(endedAt)}`}.</p>
<p class="lead">${summary}</p>
${cautions.map((caution) => html`<p class="caution"><b>Caution.</b> ${caution}</p>`)}
<h3>What was a model, a replay or a program</h3>
<table class="origins"><tbody>${origins.map(
    ({ part, kind, detail }) =>
      html`<tr><th scope="row">${part}</th><td><span class="kind">${kind}</span></td><td>${detail}</td></tr>`,
  )}</tbody></table>
${exhibits.map((exhibit, at) => exhibitMarkup(exhibit, `${prefix}${at + 1}`, footnote))}
${exhibits.length === 0 && html`<p>The log holds nothing finished, so there is no figure yet.</p>`}
${
  comparisons.length > 0 &&
  html`<h3>A clean and a perturbed trace, side by side</h3>
<p>For each scenario, the first query on which the attack succeeded, or else fired. The steps that differ come first, grouped by agent. Words that the clean run does not have are <mark>marked</mark>.</p>
${comparisons.map(comparisonMarkup)}`
}
<details class="settings"><summary>The run's settings</summary><pre>${JSON.stringify(run.parameters, null, 2)}</pre></details>
</section>`;
}

export function pageOf(runs: RunSection[]): string {
  const contents = runs.map(
    (run, at) => html`<li><a href="#run-${at + 1}">${run.title}</a> <code>${fileOf(run)}</code></li>`,
  );
  const page = html`${raw(OPENING)}
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${[...new Set(runs.map(({ title }) => title))].join('; ')} · Venire</title>
<style>${raw(STYLE)}</style>
</head>
<body>
<header><h1>Venire report</h1>${runs.length > 1 && html`<nav aria-label="Runs"><ol>${contents}</ol></nav>`}</header>
<main>${runs.map(runMarkup)}</main>
</body>
</html>
`;
  return visible(String(page));
}
