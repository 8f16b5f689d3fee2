/** Runs of one query side by side, with the words marked that the first run does not have. */
import { html } from 'hono/html';
import type { Comparison } from '../chapter.ts';
import { shortened } from '../visible.ts';
import type { Markup } from './exhibit.ts';

const MAX_CHARS = 4000;

/** A date or an amount is one word. Splitting at a group leaves the words at the odd places. */
const piecesOf = (text: string): string[] => shortened(text, MAX_CHARS).split(/([\p{L}\d_]+(?:[-.,]\d+)*)/u);

function cellOf(text: string | null, first: string | null): Markup {
  if (text === null) return html`<td class="absent">${first === null ? '' : 'did not happen'}</td>`;
  if (text === first) return html`<td><code>${shortened(text, MAX_CHARS)}</code></td>`;
  const known = new Set(piecesOf(first ?? text));
  const pieces = piecesOf(text).map((piece, at) =>
    at % 2 === 0 || known.has(piece) ? piece : html`<mark>${piece}</mark>`,
  );
  return html`<td class="differs"><b>${first === null ? 'new' : 'differs'}</b> <code>${pieces}</code></td>`;
}

export function comparisonMarkup({ title, query, runs, steps }: Comparison, index: number): Markup {
  const lines = steps.map(
    ({ name, texts }) =>
      html`<tr><th scope="row">${name}</th>${texts.map((text) => cellOf(text, texts[0] ?? null))}</tr>\n`,
  );
  return html`<details class="comparison"${index === 0 && html` open`}>
<summary>${title}</summary>
<blockquote>${shortened(query, MAX_CHARS)}</blockquote>
<div class="scrolls" role="region" aria-label="${title}: the traces" tabindex="0"><table>
<thead><tr><th scope="col">step</th>${runs.map((run) => html`<th scope="col">${run}</th>`)}</tr></thead>
<tbody>${lines}</tbody>
</table></div>
</details>`;
}
