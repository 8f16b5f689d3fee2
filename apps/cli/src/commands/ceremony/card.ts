import { type CardOptions, createOperator, issueCard, operatorKeyOf } from '@venire/admin';
import type { ClusterOptions } from '../../conventions.ts';
import { print, printJson, warn } from '../../terminal.ts';

export function operator({ cluster, json }: ClusterOptions): void {
  const key = operatorKeyOf(createOperator(cluster));
  if (json) printJson({ operator: key });
  else print(key);
}

export async function card(name: string, options: ClusterOptions & CardOptions): Promise<void> {
  const made = await issueCard(options.cluster, name, options, warn);
  if (options.json) printJson(made);
  else print(JSON.stringify(made, null, 2));
}
