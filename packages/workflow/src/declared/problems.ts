/** What is wrong between the keys of a workflow. */
import { type KeyPath, type Problem, suggestion } from '@venire/config';
import { MAX_PARENTS, MAX_RECIPIENTS } from '@venire/protocol';
import type { Graph } from './graph.ts';
import { type Declaration, REQUESTER, TOOL_HOST } from './schema.ts';

type Check = [broken: unknown, path: KeyPath, message: string];

const failing = (checks: Check[]): Problem[] =>
  checks.filter(([broken]) => broken).map(([, path, message]) => ({ path, message }));

export function castProblems({ agents, input, output, policy, model, module }: Declaration): Problem[] {
  const names = Object.keys(agents);
  const stranger = (key: string, name: string): Check => [
    !names.includes(name),
    [key],
    `"${name}" is not under agents.${suggestion(name, names)}`,
  ];
  return failing([
    [input.length === 0, ['input'], 'name the agent that starts, or a list of them.'],
    ...input.map((name) => stranger('input', name)),
    stranger('output', output),
    [
      policy.onReject === 'correct' && !policy.inspector,
      ['policy', 'onReject'],
      '"correct" needs an agent to do the correcting. Name one as policy.inspector.',
    ],
    ...Object.entries(agents).flatMap(([name, { prompt, program, tools, model: own }]): Check[] => {
      const path = ['agents', name];
      const reserved = [REQUESTER, TOOL_HOST].includes(name.toLowerCase());
      return [
        [
          reserved,
          path,
          `every workflow has peers named "${REQUESTER}" and "${TOOL_HOST}". Choose another name.`,
        ],
        [!prompt && !program && name !== policy.inspector, path, 'give it a prompt, or a program.'],
        [program && (prompt || own), [...path, 'program'], 'a program takes no prompt and no model.'],
        [
          !program && !own && !model,
          path,
          'give it a model, or give one for all agents at the top of the file.',
        ],
        [
          !module && (program || tools.length > 0),
          path,
          'name the file with its tools or program as "module".',
        ],
      ];
    }),
  ]);
}

export function flowProblems({ agents, input, policy }: Declaration, graph: Graph): Problem[] {
  const reached = graph.reachedFrom(input);
  return failing(
    Object.entries(agents).flatMap(([name, { until }]): Check[] => {
      const path = ['agents', name];
      const [senders, recipients] = [graph.senders(name).length, graph.recipients(name).length];
      if (name === policy.inspector) {
        const busy = reached.has(name) || senders + recipients > 0;
        return [[busy, path, 'the inspector only corrects, so it takes no edge and no input.']];
      }
      return [
        [!reached.has(name), path, 'nothing reaches it. Add an edge to it, or list it under input.'],
        [
          until && graph.groupOf(name).length === 1,
          [...path, 'until'],
          `it ends a loop, and ${name} is in none.`,
        ],
        [
          senders > MAX_PARENTS,
          path,
          `it has ${senders} edges coming in, and can cite ${MAX_PARENTS} at most.`,
        ],
        [
          recipients > MAX_RECIPIENTS,
          path,
          `it has ${recipients} edges going out, and the limit is ${MAX_RECIPIENTS}.`,
        ],
      ];
    }),
  );
}
