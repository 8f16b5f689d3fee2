/** Settings that nothing would read. Each is an error, or its author would believe that it counts. */
import { forbiddenBy } from '@venire/judges';
import type { Policy } from '@venire/protocol';
import { type KeyPath, type Problem, suggestion } from './explain.ts';
import { GATEWAY } from './gateway.ts';
import { entryOf } from './host.ts';
import type { Config } from './resolve.ts';
import type { RawConfig } from './schema.ts';
import type { YamlFile } from './yaml-file.ts';

type Check = [unread: unknown, path: KeyPath, message: string];

export const readsCriteria = ({ auditors }: Config): boolean =>
  auditors.some(({ judges }) => [...judges.sentry, ...judges.pool].some(({ use }) => use !== 'rules'));

/** `onReject` is the one in force, which a host that waits for its roster cannot know. */
export function refuseUnusedKeys(
  file: YamlFile,
  written: RawConfig,
  config: Config,
  onReject: Policy['onReject'] | undefined,
): void {
  const agents = Object.entries(written.agents);
  const checks: Check[] = [
    ...agents.map(
      ([name]): Check => [
        !readsCriteria(config),
        ['agents', name, 'criteria'],
        'only an llm or a module judge reads criteria, and there is none. Add one, or remove this.',
      ],
    ),
    ...(['sentry', 'pool', 'concurrency'] as const).map(
      (key): Check => [
        written.auditors.every(({ judges }) => judges[key] !== undefined) &&
          (key === 'concurrency' || forbiddenBy(written.judges[key] ?? []).length === 0),
        ['judges', key],
        'every auditor has its own, so none would use this. Remove it.',
      ],
    ),
    [
      onReject && onReject !== 'correct',
      ['policy', 'inspector'],
      'it has work only under "onReject: correct". Set that, or remove this.',
    ],
    [
      onReject && onReject !== 'retry',
      ['policy', 'retries'],
      'it counts only under "onReject: retry". Set that, or remove this.',
    ],
    [
      agents.every(([, { tier }]) => tier),
      ['critical'],
      'it chooses among the agents that have no tier, and there is none. Remove it.',
    ],
    ...['listen', 'keepBodies', 'addresses'].map(
      (key): Check => [
        config.gateway,
        ['peers', GATEWAY, key],
        'the gateway takes only monitor and drain here. Its address is gateway.listen, and its agents hold the rest.',
      ],
    ),
  ];
  file.refuse(
    checks.flatMap(([unread, path, message]) => (unread && file.has(path) ? { path, message } : [])),
  );
}

/** `names` is every peer that there is, on any machine. */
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
