// XML cannot hold most controls at all, and the marks that reorder text can make a page show a lie.
const HIDDEN = /[^\P{Cc}\n\t]|[\p{Bidi_Control}\ufffe\uffff]/gu;

/** Spells out what a reader could not see. It escapes no markup. */
export const visible = (text: string): string =>
  text.toWellFormed().replace(HIDDEN, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);

export function shortened(text: string, maxChars: number): string {
  const chars = [...text.slice(0, 2 * maxChars + 1)];
  return chars.length > maxChars ? `${chars.slice(0, maxChars - 1).join('')}…` : text;
}
