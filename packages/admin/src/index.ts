export { identityOf } from './calls.ts';
export { bootstrapCluster } from './ceremony/bootstrap.ts';
export { type Card, cardAt, homeOfCard, makeCard, readCards, viewerHome } from './ceremony/card.ts';
export { judgingFor } from './ceremony/genesis-spec.ts';
export { type JoinOptions, joinHost } from './ceremony/join.ts';
export * from './ceremony/operator.ts';
export { serveCeremony } from './ceremony/serve.ts';
export * from './ceremony/status.ts';
export { Cluster, FILES, Folder, openCluster, openFolder, type Service } from './folder.ts';
export {
  accessOf,
  followGatewayKeys,
  type GatewaySettings,
  isGatewayHome,
  listenerOf,
  originOf,
  readGatewayKeys,
  readGatewaySettings,
  syncGatewayKeys,
  upstreamKeyOf,
  withdrawGatewayKey,
} from './gateway-dir.ts';
export { initCluster } from './init.ts';
export { startAuditors, startGateway, stopServices, supervise } from './lifecycle.ts';
export { backUp } from './maintenance/backup.ts';
export { pruneCluster, sweepPeriodically } from './maintenance/prune.ts';
export { restartServices } from './maintenance/restart.ts';
export { type RestoreOptions, restore } from './maintenance/restore.ts';
export { storeMaintenanceFor } from './maintenance/settings.ts';
export { claimedEpochAt } from './membership-bundle.ts';
export { explainPeerFailure } from './peer-failures.ts';
export { isPortFree } from './ports.ts';
export { type Launcher, Processes } from './processes.ts';
export { producerChooser } from './producers.ts';
export { rebuildLedger } from './rebuild.ts';
export * from './roster/change.ts';
export { fitPolicy } from './roster/draft.ts';
export { overviewOf } from './roster/overview.ts';
export {
  addPeers,
  type CardOrName,
  configForAdding,
  type RosterRequest,
  reinstateAgents,
  rekeyPeers,
  removePeers,
  renewRoster,
} from './roster/requests.ts';
export { type Applied, applyConfig } from './settings/apply.ts';
export { type Drift, driftOf } from './settings/drift.ts';
export { writeInitialSettings } from './settings/equip.ts';
export type { Effect } from './settings/local-plan.ts';
export { configPathOf, isUntracked, track, trackJoined } from './settings/source.ts';
export { syncOwnSettings, syncSettings } from './settings/sync.ts';
export { isServing, type PeerStatus, queryStatus, statusOf } from './status.ts';
export { TemporaryCluster } from './temporary.ts';
