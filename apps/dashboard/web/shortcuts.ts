function moveFocus(by: number): void {
  const links = [...document.querySelectorAll<HTMLElement>('a.row-link')];
  const at = links.indexOf(document.activeElement as HTMLElement);
  links[at < 0 ? 0 : at + by]?.focus();
}

const SHORTCUTS: Record<string, () => void> = {
  '/': () => document.querySelector<HTMLInputElement>('#search')?.select(),
  j: () => moveFocus(1),
  k: () => moveFocus(-1),
};

export function handleShortcut(event: KeyboardEvent): void {
  const field = (event.target as HTMLElement).closest<HTMLElement>('input, select');
  if (event.key === 'Escape') field?.blur();
  const action = SHORTCUTS[event.key];
  if (!action || field || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}
