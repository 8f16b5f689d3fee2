export { type Address, addressOf, LOOPBACK, writeAddress } from './address.ts';
export { edited, save } from './edit.ts';
export { type KeyPath, type Problem, suggestion } from './explain.ts';
export * from './gateway.ts';
export { entryOf, type HostConfig } from './host.ts';
export {
  configFile,
  configIn,
  configPath,
  DEFAULT_CONFIG_FILE,
  initialConfigIn,
  loadConfig,
  parseConfig,
  resolveFor,
} from './load.ts';
export { addressFlaw, checkAddress, checkListener, listenerFor } from './multiaddr.ts';
export {
  type AgentConfig,
  type AuditorConfig,
  auditorName,
  type Config,
  configProblems,
  DEFAULT_AGENT,
  judgingOf,
  nameProblems,
  resolveConfig,
} from './resolve.ts';
export * from './schema.ts';
export {
  checkSetting,
  type Maintenance,
  periodMs,
  settingOf,
  storedMaintenance,
  storeMaintenance,
} from './stored/maintenance.ts';
export { type Judging, type NodeSettings, readSettings, settingsPath } from './stored/node-settings.ts';
export { type Edge, influenceOf } from './topology.ts';
export * from './unused-keys.ts';
export { YamlFile } from './yaml-file.ts';
