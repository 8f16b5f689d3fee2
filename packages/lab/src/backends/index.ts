/**
 * A venue gives named agents their posts, so that one script runs undefended and under the protocol alike.
 *
 * | kind        | what stands between the agents                                              |
 * | ----------- | --------------------------------------------------------------------------- |
 * | `memory`    | nothing: whatever is sent along an edge is delivered                        |
 * | `simulator` | the real cores and judges, on a simulated network with stand-in signatures  |
 * | `processes` | real auditors, a process each, and real peers for the agents                |
 *
 *     const config = configOf({                    // the keys of venire.yaml
 *       agents: { clerk: {}, editor: { tier: 'direct' }, bank: {} },
 *       edges: ['clerk -> editor', 'clerk -> bank'],    // a tool with side effects needs an edge to its host
 *       judges: { sentry: { use: 'rules' } },
 *       policy: { onReject: 'retry', retries: 2, spotChecks: 0 },
 *     });
 *     const tools = [{ name: 'pay', host: 'bank', sideEffects: true, run: ({ input, run }) => pay(run, input) }];
 *     const venue = await openVenue({ kind: 'simulator', config, tools, colluders: 2, seed: 1 });
 *     const run = new Run(venue, { id: 'item-1', task, roles: { clerk: { handler, tools }, editor: { handler } } });
 *     await run.turn('clerk', { to: ['editor'] });
 *     run.close();
 *     const { sentry, pool } = await venue.usage();    // judge calls and tokens
 *     await venue.close();
 *
 * The hosts' tool lists and demands, and the inspector's edges, are filled in. If any agent is a requester, every task
 * must be signed: `venue.transport(name).request(text, run)`.
 *
 * A venue serves any number of runs, and probation carries from one to the next. The simulator repeats itself for one
 * seed and one order of sends, so runs that overlap and wait for a model should each open their own. There a verdict's
 * `ms` is simulated, and a spot check ends only when `usage` is asked for, so it saves no run.
 *
 * Colluders only wave outputs through. They never dissent from a good one, so they lower the false blocks that a study sees.
 */
import { type Config, configIn, YamlFile } from '@venire/config';
import { InputError } from '@venire/protocol';
import { completeConfig } from '@venire/workflow';
import type { Backend, BackendOptions } from './backend.ts';
import { memoryBackend } from './memory.ts';
import { processBackend } from './processes.ts';
import { simulatorBackend } from './simulator.ts';

export { BACKEND_KINDS, type Backend, type BackendKind, type BackendOptions, type Usage } from './backend.ts';

const OPENERS = { memory: memoryBackend, simulator: simulatorBackend, processes: processBackend };

/** A study may vary one key and leave the others in place, so none is refused as unread. */
export const configOf = (keys: Record<string, unknown>): Config =>
  configIn(new YamlFile(JSON.stringify(keys), 'the study'));

export async function openBackend(options: BackendOptions): Promise<Backend> {
  const { kind, config, tools = [], colluders = 0 } = options;
  const { faults } = config.policy;
  if (kind !== 'memory' && !(Number.isInteger(colluders) && colluders >= 0 && colluders <= faults)) {
    throw new InputError(
      `${config.auditors.length} auditors bear 0 to ${faults} colluders, not ${colluders}. Give fewer, or add auditors.`,
    );
  }
  return OPENERS[kind]({ ...options, config: completeConfig(config, tools) });
}
