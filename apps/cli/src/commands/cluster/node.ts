import { isGatewayHome } from '@venire/cluster/gateway/home';
import { type Host, joinCluster, openHome, startAuditor } from '@venire/peer';
import { standBy } from '@venire/peer/standby';
import type { Event, Roster } from '@venire/protocol';
import { interrupted, onShutdown, treatSignalsAsSuccess } from '../../shutdown.ts';
import { warn } from '../../terminal.ts';

const log = (news: string): void => warn(`${new Date().toISOString()} ${news}`);

/** Only what an operator should look at, and never a key or a body. */
function logEvent(roster: Roster, event: Event): void {
  if (event.kind === 'fault') log(`${roster.member(event.accused).name} is proved faulty`);
  if (event.kind === 'recorded' && event.state !== 'committed') {
    log(`${event.header.id} by ${roster.member(event.header.signer).name} is ${event.state}`);
  }
}

/** Runs a started peer until it is told to stop, or fails. */
export async function serve(starting: Promise<Host>): Promise<void> {
  treatSignalsAsSuccess();
  onShutdown(() =>
    starting.then(
      (host) => host.stop(),
      () => {},
    ),
  );
  const host = await starting;
  host.on('event', (event) => logEvent(host.home.roster, event)).on('notice', log);
  const { self, settings } = host.home;
  log(`${self.name} is running as process ${process.pid}${settings.listen ? ` on ${settings.listen}` : ''}`);
  const failure = await host.stopped;
  if (failure) throw failure;
}

async function gateway(dir: string): Promise<void> {
  const { startGateway } = await import('@venire/gateway');
  const { address, stop, stopped } = await startGateway(dir, log);
  treatSignalsAsSuccess();
  onShutdown(stop);
  log(`the gateway is running as process ${process.pid} on ${address}`);
  await stopped;
}

export async function node({ home: dir }: { home: string }): Promise<void> {
  if (isGatewayHome(dir)) return gateway(dir);
  treatSignalsAsSuccess();
  const waiting = standBy(dir, { signal: interrupted, onNotice: log });
  onShutdown(() => waiting.catch(() => {}));
  await waiting;
  if (interrupted.aborted) return;
  const home = await openHome(dir);
  if (home.self.role === 'auditor') await serve(startAuditor(home));
  // An agent with no program still finishes its open audits, and keeps what is sent to it for the next reader.
  else await serve(joinCluster({ home: dir }).then((agent) => agent.host));
}
