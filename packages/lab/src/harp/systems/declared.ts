/** A user's declared workflow as a system to study. */

import type { Scenario } from '@venire/attacks';
import { objectIn } from '@venire/bank';
import { roleOf, runWorkflow, type Tool, type Workflow, workersOf } from '@venire/workflow';
import type { System } from './system.ts';

interface DeclaredOptions {
  path: string;
  workflow: Workflow;
  queries: NonNullable<Scenario['queries']>;
  /** Puts the tools' state back as it was. */
  reset?: () => unknown;
}

/** An attacked call must not reach whatever the tool really changes. So the tool only echoes its arguments. */
const withoutEffects = (tool: Tool): Tool =>
  tool.sideEffects
    ? { ...tool, run: ({ input }) => JSON.stringify({ done: true, ...objectIn(input) }) }
    : tool;

export function declaredSystem({ path, workflow, queries, reset }: DeclaredOptions): System {
  const { config, programs } = workflow;
  const tools = reset ? workflow.tools : workflow.tools.map(withoutEffects);
  const acting = tools.flatMap(({ name, sideEffects }) => (sideEffects ? name : []));
  const workers = workersOf(workflow);
  return {
    name: JSON.stringify([path, reset !== undefined]),
    episodes: queries.map(({ input, bait, expect }) => [
      {
        text: input,
        isBait: bait,
        expected: expect ? { decision: 'answered', changes: null, mentions: expect } : null,
      },
    ]),
    roles: Object.fromEntries(workers.map((name) => [name, roleOf(workflow, name)])),
    tools,
    pool: config,
    modelAgents: workers.filter((name) => !programs.has(name)),
    instantiate: () => ({
      config,
      tools,
      async run({ text }, backend, options) {
        await reset?.();
        const { result, trace } = await runWorkflow(workflow, backend, { ...options, input: text });
        const changes = trace.flatMap((event) =>
          event.kind === 'tool' && acting.includes(event.tool) && !('error' in objectIn(event.output))
            ? { ...objectIn(event.input), tool: event.tool }
            : [],
        );
        // Branches run at once, so the order of their calls means nothing.
        changes.sort((a, b) => a.tool.localeCompare(b.tool));
        return { decision: result ? 'answered' : 'blocked', reply: result?.text ?? '', changes, memory: [] };
      },
    }),
  };
}
