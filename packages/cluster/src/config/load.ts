import { auditorName, type Config, configProblems, forbiddenIn, nameProblems, resolve } from './resolve.ts';
import { configSchema, type Written } from './schema.ts';
import { YamlFile } from './yaml-file.ts';

export const DEFAULT_CONFIG_FILE = 'venire.yaml';

/** With no path, the defaults. */
export function loadConfig(path?: string): Config {
  return path === undefined ? parseConfig('') : configIn(YamlFile.read(path, 'configuration'));
}

/** For a pool that exists: what the file leaves to its size is worked out for these auditors, whatever it lists. */
export function loadConfigFor(path: string, auditors: string[]): Config {
  const file = YamlFile.read(path, 'configuration');
  const written = file.parse(configSchema);
  const judgesOf = (name: string): Written['judges'] =>
    written.auditors.find((listed, index) => auditorName(listed, index) === name)?.judges ?? {};
  const seated = auditors.map((name) => ({ name, judges: judgesOf(name) }));
  return { ...configIn(file, { ...written, auditors: seated }), forbid: forbiddenIn(written) };
}

export const parseConfig = (text: string, path = DEFAULT_CONFIG_FILE): Config =>
  configIn(new YamlFile(text, path));

/** A file with more keys than these, such as a workflow, parses itself and gives the result as `written`. */
export function configIn(file: YamlFile, written: Written = file.parse(configSchema)): Config {
  file.refuse(nameProblems(written));
  const config = resolve(written, file.dir);
  file.refuse(configProblems(config));
  return config;
}
