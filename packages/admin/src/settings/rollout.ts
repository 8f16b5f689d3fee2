/** Brings this machine's settings into effect. A service is written as it is restarted, so one that is left still shows as different. */
import { setTimeout as sleep } from 'node:timers/promises';
import { type Config, GATEWAY, picksPort, storeMaintenance } from '@venire/config';
import { createJudge, type JudgeConfig } from '@venire/judges';
import { isLocked, readHeartbeat } from '@venire/node';
import { InputError, messageOf, UnavailableError } from '@venire/protocol';
import { Cluster, type Folder, type Service } from '../folder.ts';
import { createGateway, listenerOf, readGatewayKeys, upstreamKeyOf } from '../gateway-dir.ts';
import { startAuditors, startGateway, stopHolder } from '../lifecycle.ts';
import { lockOutOthers, restartService } from '../maintenance/restart.ts';
import { choosePorts, isPortFree } from '../ports.ts';
import type { Processes } from '../processes.ts';
import { retire } from '../roster/staging.ts';
import { type LocalPlan, maintenanceOf, type Update } from './local-plan.ts';

const POLL_MS = 50;
const RETURN_MS = 60_000;

export interface Rollout {
  restarted: string[];
  /** What someone else has to restart, each in a sentence. */
  unmet: string[];
  notes: string[];
}

const isService = ({ kind }: Update): boolean => kind === 'auditor' || kind === 'gateway';
const needsRestart = ({ differences }: Update): boolean =>
  differences.some(({ effect }) => effect !== 'at-once');
const needsFullRestart = ({ updates }: LocalPlan): boolean =>
  updates.some(({ differences }) => differences.some(({ effect }) => effect === 'full-restart'));

export const mustRestart = (update: Update): boolean =>
  isService(update) && needsRestart(update) && isLocked(update.home);

/** A service manager's process is not ours to replace: a container would end with it. */
const isOurs = ({ home }: Service): boolean => readHeartbeat(home)?.spawned ?? !isLocked(home);

/** A running auditor reads its judges anew, but keeps its environment and its queue. */
function reloads({ differences, kind }: Update): boolean {
  const keysIn = (value: unknown): string[] =>
    (Array.isArray(value) ? (value as JudgeConfig[]) : []).flatMap(
      (judge) => (judge.use === 'llm' && judge.apiKeyEnv) || [],
    );
  const held = differences.flatMap(({ from }) => keysIn(from));
  return (
    kind === 'auditor' &&
    differences.every(
      ({ key, to }) =>
        /^(judges\.(sentry|pool)$|forbid$|keepBodies$|agents\.)/.test(key) &&
        keysIn(to).every((name) => held.includes(name)),
    )
  );
}

const isRunning = ({ services }: Folder): boolean => services.some(({ home }) => isLocked(home));

/** Finds what would stop a service from coming back, while nothing has changed yet. */
export async function checkPlan(folder: Folder, config: Config, plan: LocalPlan): Promise<void> {
  const { updates } = plan;
  // Only a process that we start gets our environment.
  const getsOurKeys = (service: Service): boolean =>
    !isLocked(folder.dir) && isLocked(service.home) && isOurs(service);
  const { env } = process;
  try {
    for (const update of updates.filter(needsRestart)) {
      if (!update.judging) continue;
      const { sentry, pool, baseDir } = update.judging;
      const chain = [...sentry, ...pool].filter(({ use }) => use !== 'llm' || getsOurKeys(update));
      await createJudge(chain, { stage: 'pool', baseDir, agents: {}, env });
    }
    const { gateway } = folder;
    const restarts =
      needsFullRestart(plan) || updates.some((update) => update.gateway && needsRestart(update));
    if (config.gateway && gateway && restarts && getsOurKeys(gateway))
      upstreamKeyOf(config.gateway, readGatewayKeys(gateway.home), env);
    if (config.gateway && plan.gateway === 'add' && folder.auditorServices.some(getsOurKeys))
      upstreamKeyOf(config.gateway, new Map(), env);

    const held = updates.flatMap(({ ports }) => ports.held.map(({ port }) => port));
    const wanted = updates.flatMap(({ name, ports }) =>
      ports.wanted.map((address) => ({ name, ...address })),
    );
    if (config.gateway && plan.gateway === 'add')
      wanted.push({ name: GATEWAY, ...listenerOf(config.gateway) });
    for (const { name, host, port } of wanted.filter(({ port }) => port > 0)) {
      const rival = wanted.find((other) => other.name !== name && other.port === port && other.host === host);
      if (rival) throw new InputError(`${name} and ${rival.name} would both listen on port ${port}.`);
      if (!held.includes(port) && !(await isPortFree(port, host)))
        throw new InputError(`${name} cannot listen on port ${port} of ${host}. Free it, or choose another.`);
    }
  } catch (error) {
    throw error instanceof InputError ? new InputError(`Nothing was changed. ${messageOf(error)}`) : error;
  }
}

export async function rollOut(
  folder: Folder,
  config: Config,
  plan: LocalPlan,
  processes: Processes,
  onNews: (news: string) => void,
): Promise<Rollout> {
  const done: Rollout = { restarted: [], unmet: [], notes: [] };
  if (plan.updates.length === 0 && !plan.gateway) return done;
  const unlock = lockOutOthers(folder);
  try {
    if (plan.gateway === 'remove') await removeGateway(folder, done);
    const running = plan.updates.filter(mustRestart);
    for (const update of plan.updates.filter((one) => !running.includes(one))) {
      update.write();
      if (update.kind === 'agent' && needsRestart(update) && isHeldByProgram(folder, update))
        done.notes.push(`The program that holds ${update.name} takes its new settings when it starts again.`);
    }
    for (const update of running.filter((one) => !isOurs(one))) {
      if (reloads(update)) update.write();
      else
        done.unmet.push(
          `${update.name} was not started by "venire up". Restart it, and it takes its settings from the file.`,
        );
    }

    const ours = running.filter(isOurs);
    if (needsFullRestart(plan) || (ours.length > 0 && !(folder instanceof Cluster))) {
      const services = folder.services.filter((service) => isLocked(service.home) && isOurs(service));
      for (const update of ours) update.write();
      await restartTogether(folder, services, processes);
      done.restarted.push(...services.map(({ name }) => name));
    } else if (folder instanceof Cluster) {
      for (const update of inTurn(ours)) {
        await restartService(folder, update, processes, update.write);
        done.restarted.push(update.name);
        onNews(`Restarted ${update.name}.`);
      }
    }
    if (plan.gateway === 'add' && folder instanceof Cluster) await addGateway(folder, config, processes);
  } finally {
    unlock();
  }
  return done;
}

function isHeldByProgram({ gateway }: Folder, { home }: Service): boolean {
  const holder = readHeartbeat(home)?.pid;
  return holder !== undefined && holder !== (gateway && readHeartbeat(gateway.home)?.pid);
}

/** One that wants another's port goes after it. */
function inTurn(updates: Update[]): Update[] {
  const isBlocked = (update: Update): boolean =>
    updates.some(
      (other) =>
        other !== update &&
        other.ports.held.some((held) => update.ports.wanted.some(({ port }) => port === held.port)),
    );
  const next = updates.find((update) => !isBlocked(update)) ?? updates[0];
  return next ? [next, ...inTurn(updates.filter((update) => update !== next))] : [];
}

async function restartTogether(folder: Folder, services: Service[], processes: Processes): Promise<void> {
  const gateway = services.find(({ home }) => home === folder.gateway?.home);
  const auditorServices = services.filter((service) => service !== gateway);
  // It needs the auditors to finish its requests.
  if (gateway) await stopHolder(gateway.home);
  await Promise.all(auditorServices.map(({ home }) => stopHolder(home)));
  await awaitSupervisor(folder, services);
  await Promise.all([startAuditors({ auditorServices }, processes), startGateway({ gateway }, processes)]);
}

/** An `up` that holds the cluster's folder starts them itself. */
async function awaitSupervisor({ dir }: Folder, services: Service[]): Promise<void> {
  for (const deadlineMs = Date.now() + RETURN_MS; isLocked(dir); await sleep(POLL_MS)) {
    const late = services.find(({ home }) => !isLocked(home));
    if (!late) return;
    if (Date.now() > deadlineMs)
      throw new UnavailableError(`${late.name} did not start. See peer.log in ${late.home}.`);
  }
}

async function addGateway(cluster: Cluster, config: Config, processes: Processes): Promise<void> {
  const starts = isRunning(cluster) && cluster.services.every(isOurs);
  const gateway = createGateway(cluster, config, picksPort(config.gateway) ? await choosePorts(1) : 0);
  storeMaintenance(
    gateway.home,
    maintenanceOf(cluster.services, config.host, { ...gateway, kind: 'gateway' }),
  );
  if (!starts) return;
  await awaitSupervisor(cluster, [gateway]);
  await startGateway(cluster, processes);
}

async function removeGateway(folder: Folder, { unmet }: Rollout): Promise<void> {
  const { gateway } = folder;
  if (!gateway) return;
  // Moved first, or a supervising `up` would start it again.
  if (isOurs(gateway)) await stopHolder(retire(folder, gateway));
  else unmet.push('The gateway was not started by "venire up". Stop it, and run "venire apply" again.');
}
