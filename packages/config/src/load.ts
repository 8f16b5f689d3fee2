import { existsSync } from 'node:fs';
import {
  auditorName,
  type Config,
  configProblems,
  DEFAULT_AGENT,
  forbiddenIn,
  nameProblems,
  resolveConfig,
} from './resolve.ts';
import { configSchema, type RawConfig } from './schema.ts';
import { refuseUnknownPeers, refuseUnusedKeys } from './unused-keys.ts';
import { YamlFile } from './yaml-file.ts';

export const DEFAULT_CONFIG_FILE = 'venire.yaml';

/** The file that a command was given, or else the one in the working directory, if there is one. */
export const configPath = (given?: string): string | undefined =>
  given ?? (existsSync(DEFAULT_CONFIG_FILE) ? DEFAULT_CONFIG_FILE : undefined);

/** Without a path, this is an empty file at the default place. */
export const configFile = (path?: string): YamlFile =>
  path === undefined ? new YamlFile('', DEFAULT_CONFIG_FILE) : YamlFile.read(path, 'configuration');

/** Without a path, this gives the defaults. */
export const loadConfig = (path?: string): Config => wholeConfigIn(configFile(path));

export const parseConfig = (text: string, path = DEFAULT_CONFIG_FILE): Config =>
  wholeConfigIn(new YamlFile(text, path));

/** For a file that describes its cluster completely, so that an unused key is a mistake. */
function wholeConfigIn(file: YamlFile): Config {
  const config = configIn(file);
  refuseUnusedKeys(file, file.parse(configSchema), config, config.policy.onReject);
  return config;
}

/** For a new cluster. The file lists all of its peers, so any other name is a mistake. */
export function initialConfigIn(file: YamlFile): Config {
  const config = wholeConfigIn(file);
  const names = [...config.auditors, ...config.agents].map(({ name }) => name);
  refuseUnknownPeers(file, config, config.agents.length > 0 ? names : [...names, DEFAULT_AGENT]);
  return config;
}

/** The caller parses a file that has further keys, such as a workflow, and passes the result as `raw`. */
export function configIn(file: YamlFile, raw: RawConfig = file.parse(configSchema)): Config {
  file.refuse(nameProblems(raw));
  const config = resolveConfig(raw, file.dir);
  file.refuse(configProblems(config));
  return config;
}

/** Resolves the file for these auditors in place of those that it lists. Keys are not checked against each other. */
export function resolveFor(file: YamlFile, names: string[]): Config {
  const raw = file.parse(configSchema);
  const auditors = [...new Set(names)].map((name) => ({
    name,
    judges: raw.auditors.find((listed, index) => auditorName(listed, index) === name)?.judges ?? {},
  }));
  return { ...resolveConfig({ ...raw, auditors }, file.dir), forbid: forbiddenIn(raw) };
}
