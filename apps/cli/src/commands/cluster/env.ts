import { accessOf, openCluster, syncGatewayKeys, withdrawGatewayKey } from '@venire/admin';
import type { ClusterOptions } from '../../conventions.ts';
import { print, printJson } from '../../terminal.ts';

const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

export async function env(
  agent: string,
  { cluster, json, newKey }: ClusterOptions & { newKey?: boolean },
): Promise<void> {
  const opened = await openCluster(cluster);
  if (newKey) withdrawGatewayKey(opened, agent);
  // If the operator has added the agent from another machine, the gateway has no key for it yet.
  if (opened.roster.named(agent)) syncGatewayKeys(opened);
  const access = accessOf(opened, agent);
  if (json) {
    printJson(access);
    return;
  }
  for (const client of ['OPENAI', 'VENIRE']) {
    print(`export ${client}_BASE_URL=${quoted(access.baseUrl)}`);
    print(`export ${client}_API_KEY=${quoted(access.apiKey)}`);
  }
}
