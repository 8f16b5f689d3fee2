/** A setting that nothing would read is an error, because its author would otherwise believe that it has an effect. */
import { forbiddenBy } from '@venire/judges';
import type { Policy } from '@venire/protocol';
import { type KeyPath, type Problem, suggestion } from './explain.ts';
import { GATEWAY } from './gateway.ts';
import { entryOf } from './host.ts';
import type { Config } from './resolve.ts';
import type { RawConfig } from './schema.ts';
import type { YamlFile } from './yaml-file.ts';

const REASONS = {
  criteria: 'only an llm or a module judge reads criteria, and there is none. Add one, or remove this.',
  judges: 'every auditor has its own, so none would use this. Remove it.',
  inspector: 'it has work only under "onReject: correct". Set that, or remove this.',
  retries: 'it counts only under "onReject: retry". Set that, or remove this.',
  critical: 'it chooses among the agents that have no tier, and there is none. Remove it.',
  gateway:
    'the gateway takes only monitor and drain here. Its address is gateway.listen, and its agents hold the rest.',
};

export const readsCriteria = ({ auditors }: Config): boolean =>
  auditors.some(({ judges }) => [...judges.sentry, ...judges.pool].some(({ use }) => use !== 'rules'));

/** `onReject` is the one in force. A host that has no roster yet cannot know it. */
export function refuseUnusedKeys(
  file: YamlFile,
  raw: RawConfig,
  config: Config,
  onReject?: Policy['onReject'],
): void {
  const problems: Problem[] = [];
  const unused = (path: KeyPath, message: string): void => void problems.push({ path, message });

  if (!readsCriteria(config))
    for (const name of Object.keys(raw.agents)) unused(['agents', name, 'criteria'], REASONS.criteria);
  for (const key of ['sentry', 'pool', 'concurrency'] as const) {
    const isOverridden = raw.auditors.every(({ judges }) => judges[key] !== undefined);
    const forbids = key !== 'concurrency' && forbiddenBy(raw.judges[key] ?? []).length > 0;
    if (isOverridden && !forbids) unused(['judges', key], REASONS.judges);
  }
  if (onReject && onReject !== 'correct') unused(['policy', 'inspector'], REASONS.inspector);
  if (onReject && onReject !== 'retry') unused(['policy', 'retries'], REASONS.retries);
  if (Object.values(raw.agents).every(({ tier }) => tier)) unused(['critical'], REASONS.critical);
  if (config.gateway)
    for (const key of ['listen', 'keepBodies', 'addresses']) unused(['peers', GATEWAY, key], REASONS.gateway);
  file.refuse(problems.filter(({ path }) => file.has(path)));
}

/** `names` lists every peer of the cluster, on any machine. */
export function refuseUnknownPeers(file: YamlFile, { host, gateway }: Config, names: string[]): void {
  const among = (known: string[], path: KeyPath, record: object = {}): Problem[] =>
    Object.keys(record)
      .filter((name) => !known.includes(name))
      .map((name) => ({
        path: [...path, name],
        message: `there is no such peer.${suggestion(name, known)}`,
      }));
  file.refuse([
    ...among(gateway ? [...names, GATEWAY] : names, ['peers'], host.peers),
    ...among(names, ['addresses'], host.addresses),
    ...names.flatMap((name) =>
      among(names, ['peers', name, 'addresses'], entryOf(host.peers, name)?.addresses),
    ),
  ]);
}
