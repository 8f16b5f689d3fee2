import { loadConfig } from '@venire/config';
import { structureOf } from '@venire/lab';
import { print, printJson } from '../../../terminal.ts';

export function structure(file: string, { json }: { json?: boolean }): void {
  const { agents, edges } = loadConfig(file);
  const found = structureOf(
    agents.map(({ name }) => name),
    edges,
  );
  if (json) printJson({ structure: found });
  else print(found);
}
