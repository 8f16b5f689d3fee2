import { useEffect } from 'preact/hooks';

function step(by: number): void {
  const links = [...document.querySelectorAll<HTMLElement>('a.row-link')];
  const at = links.indexOf(document.activeElement as HTMLElement);
  links[at < 0 ? 0 : at + by]?.focus();
}

const SHORTCUTS: Record<string, () => void> = {
  '/': () => document.querySelector<HTMLInputElement>('#search')?.select(),
  j: () => step(1),
  k: () => step(-1),
};

export function useShortcuts(): void {
  useEffect(() => {
    const press = (event: KeyboardEvent): void => {
      const field = (event.target as HTMLElement).closest<HTMLElement>('input, select');
      if (event.key === 'Escape') field?.blur();
      const act = SHORTCUTS[event.key];
      if (!act || field || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      act();
    };
    addEventListener('keydown', press);
    return () => removeEventListener('keydown', press);
  }, []);
}
