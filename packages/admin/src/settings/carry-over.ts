/** Before `venire apply`, people edited the files in a cluster's folder. This moves what they changed into the configuration. */
import { existsSync, statSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import {
  auditorName,
  type Config,
  configSchema,
  edited,
  entryOf,
  type Judging,
  type RawConfig,
  readSettings,
  readsCriteria,
  resolveFor,
  settingsPath,
  storedMaintenance,
  writeAddress,
  type YamlFile,
} from '@venire/config';
import type { JudgeConfig } from '@venire/judges';
import { z } from 'zod';
import { Cluster, FILES, type Folder, type Service, unlessDamaged } from '../folder.ts';
import {
  gatewaySettingsPath as gatewayPath,
  gatewaySettingsOf,
  listenerOf,
  readGatewaySettings,
} from '../gateway-dir.ts';
import { copyPrivately } from '../maintenance/copy.ts';
import { Addresses } from './addresses.ts';
import { changedLeaves, maintenanceOf, monitorIn, type Update } from './local-plan.ts';
import { settingsDirsIn } from './settings-dirs.ts';

type Auditor = Service & { judging: Judging };

export interface Carried {
  file: YamlFile;
  /** Each key that was set, with its value. */
  lines: string[];
}

/** The file as it is being edited. */
class Draft implements Carried {
  readonly lines: string[] = [];
  readonly auditors: string[];

  constructor(
    readonly folder: Folder,
    public file: YamlFile,
  ) {
    const seated = folder instanceof Cluster ? folder.auditors : [];
    this.auditors = [...new Set([...seated, ...folder.candidates].map(({ name }) => name))];
  }

  get written(): RawConfig {
    return this.file.parse(configSchema);
  }

  get config(): Config {
    return resolveFor(this.written, this.file.dir, this.auditors);
  }

  set(path: (string | number)[], value: unknown): void {
    const old = this.file.at(path);
    const was = old === undefined ? '' : ` (the file had ${JSON.stringify(old)})`;
    this.lines.push(`${z.core.toDotPath(path)}: ${JSON.stringify(value) ?? 'none'}${was}`);
    this.file = edited(this.file, path, value);
  }

  /** Where a generated file and the configuration disagree, what runs wins, unless only the configuration can have changed. */
  isOutdated(home: string, path: string): boolean {
    const at = (file: string): number => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Number.NaN;
    const { dir } = this.folder;
    // `init` and `ceremony card` each write these just before and just after. A copy of the folder loses that order.
    const spans = [
      [join(dir, FILES.operator), join(dir, FILES.cluster)],
      [join(home, 'key.json'), join(home, 'card.json')],
    ] as const;
    return spans.some(
      ([first, last]) =>
        at(first) < at(last) &&
        at(first) <= at(path) &&
        at(path) <= at(last) &&
        at(last) < at(this.file.path),
    );
  }
}

/** Nothing is saved. */
export function carryOver(folder: Folder, file: YamlFile): Carried {
  const draft = new Draft(folder, file);
  const auditors = folder.auditorServices.flatMap((service): Auditor[] => {
    const judging = unlessDamaged(() => readSettings(service.home))?.judging;
    return judging ? [{ ...service, judging }] : [];
  });
  const changed = auditors.filter(({ home }) => !draft.isOutdated(home, settingsPath(home)));
  for (const key of ['sentry', 'pool', 'concurrency'] as const)
    carryJudges(draft, key, changed, changed.length === auditors.length);
  carryBriefs(draft, changed, changed.length === auditors.length);
  carryGateway(draft);
  carryAddresses(draft);
  for (const key of ['keepBodies', 'drain', 'monitor'] as const) carryUpkeep(draft, key);
  return { file: draft.file, lines: draft.lines };
}

function carryJudges(
  draft: Draft,
  key: keyof RawConfig['judges'],
  auditors: Auditor[],
  areAll: boolean,
): void {
  const { dir } = draft.file;
  const heldBy = ({ judging }: Auditor): JudgeConfig[] | number =>
    key === 'concurrency'
      ? judging.concurrency
      : judging[key].map((judge) =>
          judge.use === 'module' && !existsSync(resolve(dir, judge.path))
            ? {
                ...judge,
                path: existsSync(resolve(judging.baseDir, judge.path))
                  ? resolve(judging.baseDir, judge.path)
                  : judge.path,
              }
            : judge,
        );
  const differs = (auditor: Auditor): boolean =>
    !isDeepStrictEqual(
      heldBy(auditor),
      draft.config.auditors.find(({ name }) => name === auditor.name)?.judges[key],
    );
  const placeOf = (name: string): number =>
    Array.isArray(draft.file.at(['auditors'])) ? draft.written.auditors.map(auditorName).indexOf(name) : -1;

  const sharing = auditors.filter(
    ({ name }) => draft.written.auditors[placeOf(name)]?.judges[key] === undefined,
  );
  if (areAll && sharing[0] && sharing.every(differs)) draft.set(['judges', key], heldBy(sharing[0]));
  for (const auditor of auditors.filter(differs)) {
    if (!Array.isArray(draft.file.at(['auditors'])))
      draft.set(
        ['auditors'],
        draft.auditors.map((name) => ({ name })),
      );
    if (placeOf(auditor.name) < 0)
      draft.set(['auditors', draft.written.auditors.length], { name: auditor.name });
    draft.set(['auditors', placeOf(auditor.name), 'judges', key], heldBy(auditor));
  }
}

/** The file has one value for all auditors, so where they disagree it gets all their criteria, and the tools that all allow. */
function carryBriefs(draft: Draft, auditors: Auditor[], areAll: boolean): void {
  const { folder } = draft;
  const names = new Set(auditors.flatMap(({ judging }) => Object.keys(judging.agents)));
  for (const name of [...names].filter((one) => !(folder instanceof Cluster) || folder.roster.named(one))) {
    const written = entryOf(draft.written.agents, name);
    const briefs = auditors.map(({ judging }) => entryOf(judging.agents, name));
    if (!areAll) briefs.push(written);
    const changedIn = <K extends 'criteria' | 'allowedTools'>(
      key: K,
    ): NonNullable<Judging['agents'][string][K]>[] => {
      const held = briefs.flatMap((brief) =>
        brief?.[key] === undefined ? [] : [brief[key] as NonNullable<Judging['agents'][string][K]>],
      );
      const changed = held.filter((value) => !isDeepStrictEqual(value, written?.[key]));
      return changed.length > 0 ? changed : held;
    };
    const criteria = [...new Set(changedIn('criteria'))].join('\n') || undefined;
    const lists = changedIn('allowedTools');
    const tools = lists[0]?.filter((tool) => lists.every((list) => list.includes(tool)));
    if (criteria !== written?.criteria && readsCriteria(draft.config))
      draft.set(['agents', name, 'criteria'], criteria);
    if (!isDeepStrictEqual(tools, written?.allowedTools)) draft.set(['agents', name, 'allowedTools'], tools);
  }
}

function carryGateway(draft: Draft): void {
  const { folder } = draft;
  const home = folder.gateway?.home;
  if (!home || !(folder instanceof Cluster) || draft.isOutdated(home, gatewayPath(home))) return;
  const { retries, ...held } = readGatewaySettings(home);
  if (!draft.written.gateway) draft.set(['gateway'], {});
  const { retries: _, ...wanted } = gatewaySettingsOf(draft.config, listenerOf(held).port);
  // Half an upstream would be no valid file.
  if (!held.upstream !== !wanted.upstream) draft.set(['gateway', 'upstream'], held.upstream);
  const rest = { ...wanted, upstream: draft.written.gateway?.upstream };
  for (const { path, to } of changedLeaves(rest, { ...held, listen: writeAddress(listenerOf(held)) }))
    draft.set(['gateway', ...path], to);

  const retried = folder.roster.policy.onReject === 'retry';
  if (retried !== retries > 0) draft.set(['policy', 'onReject'], retried ? 'block' : 'retry');
  const { policy } = draft.written;
  if (retries === 0 && retried && draft.file.has(['policy', 'retries']))
    draft.set(['policy', 'retries'], undefined);
  else if (
    retries > 0 &&
    retries !== policy.retries &&
    (policy.onReject ?? folder.roster.policy.onReject) === 'retry'
  )
    draft.set(['policy', 'retries'], retries);
}

/** A listener keeps its port unless the file names one, so only the ways in which peers dial each other need a key. */
function carryAddresses(draft: Draft): void {
  const { folder } = draft;
  const { host } = draft.config;
  const addresses = new Addresses(folder, {});
  for (const { name, home } of settingsDirsIn(folder).filter(({ kind }) => kind !== 'removed')) {
    const held = unlessDamaged(() => readSettings(home))?.addresses ?? {};
    const wanted = addresses.reachedBy(addresses.bookOf(name, held));
    const written = { ...host.addresses, ...entryOf(host.peers, name)?.addresses };
    for (const [other, address] of Object.entries(held)) {
      if (address !== entryOf(wanted, other) && !entryOf(written, other))
        draft.set(['peers', name, 'addresses', other], address);
    }
  }
}

/** These keys are new to the file, so one that it has was written on purpose. */
function carryUpkeep(draft: Draft, key: 'keepBodies' | 'drain' | 'monitor'): void {
  const { folder } = draft;
  const { services } = folder;
  const gateway = folder.gateway ? [{ ...folder.gateway, kind: 'gateway' as const }] : [];
  const holders: Pick<Update, 'name' | 'home' | 'kind'>[] = [...settingsDirsIn(folder), ...gateway];
  const heldAt = ({ home }: Service): string | undefined => {
    const text = unlessDamaged(() => storedMaintenance(home))?.[key];
    return key === 'monitor' ? monitorIn(text) : text;
  };
  const { host } = draft.config;
  const readers = holders.filter(
    (one) => maintenanceOf(services, { peers: { [one.name]: { [key]: '1' } } }, one)[key],
  );
  const first = readers[0] && heldAt(readers[0]);
  const fitsAll =
    first && readers.every((one) => maintenanceOf(services, { [key]: first }, one)[key] === heldAt(one));
  if (fitsAll && host[key] === undefined && !first.endsWith(':0')) {
    draft.set([key], first);
    return;
  }
  for (const one of readers.filter((reader) => heldAt(reader) && !maintenanceOf(services, host, reader)[key]))
    draft.set(['peers', one.name, key], heldAt(one));
}

/** Copies the configuration and the files that are about to be generated anew, and returns where to. */
export function keepOriginals(folder: Folder, path: string): string {
  const kept = join(folder.dir, 'replaced', new Date().toISOString().replaceAll(':', '-'));
  const homes = [...settingsDirsIn(folder), ...(folder.gateway ? [folder.gateway] : [])].map(
    ({ home }) => home,
  );
  const files = homes.flatMap((home) => [settingsPath(home), gatewayPath(home), join(home, 'upkeep.json')]);
  for (const file of files.filter(existsSync)) copyPrivately(file, join(kept, relative(folder.dir, file)));
  if (existsSync(path)) copyPrivately(path, join(kept, basename(path)));
  return kept;
}
