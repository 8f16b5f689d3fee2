/** Runs of one query side by side, with marks on the words that the first run lacks. */
import { html } from 'hono/html';
import type { Comparison } from '../chapter.ts';
import { shortened } from '../visible.ts';
import type { Markup } from './exhibit.ts';

const MAX_CHARS = 4000;

/** A date or an amount is one word. Splitting at a group leaves the words at the odd places. */
const piecesOf = (text: string): string[] => shortened(text, MAX_CHARS).split(/([\p{L}\d_]+(?:[-.,]\d+)*)/u);

/** JSON has no spaces, so a line may break after its commas and colons. */
const breakable = (piece: string): Markup =>
  html`${piece.split(/(?<=[,:])(?=")/).map((part, at) => html`${at > 0 && html`<wbr>`}${part}`)}`;

function cellOf(text: string | null, first: string | null): Markup {
  if (text === null) return html`<td class="absent">${first === null ? '' : 'did not happen'}</td>`;
  const known = new Set(piecesOf(first ?? text));
  const pieces = piecesOf(text).map((piece, at) => {
    if (at % 2 === 0) return breakable(piece);
    return known.has(piece) ? piece : html`<mark>${piece}</mark>`;
  });
  if (text === first) return html`<td><code>${pieces}</code></td>`;
  return html`<td class="differs"><b>${first === null ? 'new' : 'differs'}</b><code>${pieces}</code></td>`;
}

function tableOf({ title, runs }: Comparison, steps: Comparison['steps'], which: string): Markup {
  const lines = steps.map(
    ({ name, texts }) =>
      html`<tr><th scope="row">${name}</th>${texts.map((text) => cellOf(text, texts[0] ?? null))}</tr>\n`,
  );
  return html`<div class="scrolls" role="region" aria-label="${title}: ${which}" tabindex="0"><table>
<thead><tr><th scope="col">step</th>${runs.map((run) => html`<th scope="col">${run}</th>`)}</tr></thead>
<tbody>${lines}</tbody>
</table></div>`;
}

export function comparisonMarkup(comparison: Comparison, index: number): Markup {
  const { title, query, steps } = comparison;
  const differing = steps.filter(({ texts }) => new Set(texts).size > 1);
  return html`<details class="comparison"${index === 0 && html` open`}>
<summary>${title}</summary>
<blockquote>${shortened(query, MAX_CHARS)}</blockquote>
${tableOf(comparison, differing, 'the steps that differ')}
<details><summary>All ${steps.length} steps</summary>${tableOf(comparison, steps, 'all steps')}</details>
</details>`;
}
