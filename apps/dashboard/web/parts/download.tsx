import type { VNode } from 'preact';
import { Icon } from './icon.tsx';

/** Saves one line of JSON. */
export function Download({ name, line }: { name: string; line: unknown }): VNode {
  const href = `data:application/json,${encodeURIComponent(`${JSON.stringify(line)}\n`)}`;
  return (
    <a class="button" download={name} href={href}>
      <Icon name="download" /> Download
    </a>
  );
}
