import { once } from 'node:events';
import { TemporaryCluster } from '@venire/admin';
import { DemoCluster, type DemoRun } from '@venire/demo';
import { createModelClient, type Endpoint } from '@venire/models';
import { messageOf, UnavailableError } from '@venire/protocol';
import { pick } from 'es-toolkit';
import { EXIT } from '../../conventions.ts';
import { type EndpointOptions, endpointOf } from '../../endpoint.ts';
import { self } from '../../launcher.ts';
import { interrupted, onShutdown, treatSignalsAsSuccess } from '../../shutdown.ts';
import { printJson } from '../../terminal.ts';
import { openLog, placeArtifacts, saveCertificates, saveReport } from './artifacts.ts';
import * as narration from './narration.ts';

const MODEL_TIMEOUT_MS = 120_000;

interface DemoOptions extends EndpointOptions {
  out?: string;
  watch?: boolean;
  json?: boolean;
}

export async function demo(options: DemoOptions): Promise<void> {
  const { json, watch } = options;
  const model = endpointOf({ ...options, timeoutMs: MODEL_TIMEOUT_MS });
  if (model) await checkReachable(model);
  const files = await placeArtifacts(options.out);
  const log = openLog(files, model?.model);
  if (!json) narration.printOpening(model?.model);

  async function serve(
    defended: boolean,
  ): Promise<DemoRun & { running: DemoCluster; stop(): Promise<void> }> {
    const temporary = new TemporaryCluster((_name, home) =>
      self('demo-peer', home, ...(model ? [JSON.stringify(model)] : [])),
    );
    const stop = (): Promise<void> => temporary.stop();
    onShutdown(stop);
    if (!json) narration.printHeading(defended);
    const running = await DemoCluster.open(temporary, defended, json ? narration.quiet : narration.verbose);
    const run = await running.serveScript();
    for (const order of run.orders) log.trial(Number(defended), order);
    log.result(Number(defended), run.totals);
    return { ...run, running, stop };
  }
  const undefended = await serve(false);
  await undefended.stop();
  const defended = await serve(true);
  log.end();
  saveCertificates(defended, files);
  await Promise.all([saveReport(files), watch || defended.stop()]);
  const dashboard = watch ? await openDashboard(defended.cluster.dir) : undefined;

  if (defended.totals.harmful > 0) process.exitCode = EXIT.no;
  if (json) {
    const outcome = ({ totals }: DemoRun): object => pick(totals, ['harmful', 'rightful', 'balances']);
    printJson({
      agents: model?.model ?? 'programs',
      peers: defended.peers,
      audits: defended.audits,
      undefended: outcome(undefended),
      defended: outcome(defended),
      log: files.log,
      report: files.report,
      dashboard,
    });
  } else narration.printEnding(undefended, defended, files);
  if (!dashboard) return;

  if (!json) narration.printWatching(dashboard, !model);
  if (model) await once(interrupted, 'abort');
  else
    await defended.running.serveUntil(interrupted, json ? narration.quiet : narration.blocksOnly(dashboard));
}

async function openDashboard(cluster: string): Promise<string> {
  const { startDashboard } = await import('@venire/dashboard');
  const { url, stop } = await startDashboard({ cluster, listen: '127.0.0.1:0' });
  onShutdown(stop);
  treatSignalsAsSuccess();
  return url;
}

/** With the server down, every agent would fail, and the lack of wrong transfers would look like a success. */
async function checkReachable(endpoint: Endpoint): Promise<void> {
  await createModelClient(endpoint, process.env)
    .complete({ messages: [{ role: 'user', content: 'Say hello.' }], maxTokens: 16 })
    .catch((failure) => {
      throw new UnavailableError(`The model at ${endpoint.baseUrl} does not answer: ${messageOf(failure)}`);
    });
}
