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

/** With no path, an empty file that stands where one would be looked for. */
export const configFile = (path?: string): YamlFile =>
  path === undefined ? new YamlFile('', DEFAULT_CONFIG_FILE) : YamlFile.read(path, 'configuration');

/** With no path, the defaults. */
export const loadConfig = (path?: string): Config => wholeConfigIn(configFile(path));

export const parseConfig = (text: string, path = DEFAULT_CONFIG_FILE): Config =>
  wholeConfigIn(new YamlFile(text, path));

/** For a file that alone describes its cluster, so that every key in it must be of use. */
export function wholeConfigIn(file: YamlFile): Config {
  const written = file.parse(configSchema);
  const config = configIn(file, written);
  refuseUnusedKeys(file, written, config, config.policy.onReject);
  return config;
}

/** For a cluster that is made from this file alone, whose peers are therefore all known. */
export function initialConfigIn(file: YamlFile): Config {
  const config = wholeConfigIn(file);
  const names = [...config.auditors, ...config.agents].map(({ name }) => name);
  refuseUnknownPeers(file, config, config.agents.length > 0 ? names : [...names, DEFAULT_AGENT]);
  return config;
}

/** A file with more keys than these, such as a workflow, parses itself and gives the result as `written`. */
export function configIn(file: YamlFile, written: RawConfig = file.parse(configSchema)): Config {
  file.refuse(nameProblems(written));
  const config = resolveConfig(written, file.dir);
  file.refuse(configProblems(config));
  return config;
}

/** Unchecked. What the file leaves to the pool's size is worked out for these auditors, whatever it lists. */
export function resolveFor(written: RawConfig, dir: string, names: string[]): Config {
  const judgesOf = (name: string): RawConfig['judges'] =>
    written.auditors.find((listed, index) => auditorName(listed, index) === name)?.judges ?? {};
  const auditors = names.map((name) => ({ name, judges: judgesOf(name) }));
  return { ...resolveConfig({ ...written, auditors }, dir), forbid: forbiddenIn(written) };
}
