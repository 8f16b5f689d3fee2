// XML cannot hold most controls. Marks that reorder text, or have no width, can show a lie or hide an injection.
const HIDDEN = /[^\P{Cc}\n\t]|[\p{Default_Ignorable_Code_Point}\ufffe\uffff]/gu;

function spelled(char: string): string {
  const hex = (char.codePointAt(0) ?? 0).toString(16).padStart(4, '0');
  return hex.length > 4 ? `\\u{${hex}}` : `\\u${hex}`;
}

/** Spells out what a reader could not see. It escapes no markup. */
export const visible = (text: string): string => text.toWellFormed().replace(HIDDEN, spelled);

export function shortened(text: string, maxChars: number): string {
  const chars = [...text.slice(0, 2 * maxChars + 1)];
  return chars.length > maxChars ? `${chars.slice(0, maxChars - 1).join('')}…` : text;
}
