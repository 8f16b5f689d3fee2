/** Finds the mistakes in a workflow that involve more than one key. */
import { type Problem, suggestion } from '@venire/config';
import { MAX_PARENTS, MAX_RECIPIENTS } from '@venire/protocol';
import type { Graph } from './graph.ts';
import { type Declaration, REQUESTER, TOOL_HOST } from './schema.ts';

export function agentProblems({ agents, input, output, policy, model, module }: Declaration): Problem[] {
  const problems: Problem[] = [];
  const add = (message: string, ...path: string[]): number => problems.push({ path, message });
  const names = Object.keys(agents);
  const checkName = (key: string, name: string): void => {
    if (!names.includes(name)) add(`"${name}" is not under agents.${suggestion(name, names)}`, key);
  };
  if (input.length === 0) add('name the agent that starts, or a list of them.', 'input');
  for (const name of input) checkName('input', name);
  checkName('output', output);
  if (policy.onReject === 'correct' && !policy.inspector)
    add('"correct" needs an agent to do the correcting. Name one as policy.inspector.', 'policy', 'onReject');
  for (const [name, { prompt, program, tools, model: own }] of Object.entries(agents)) {
    const path = ['agents', name];
    if ([REQUESTER, TOOL_HOST].includes(name.toLowerCase()))
      add(`every workflow has peers named "${REQUESTER}" and "${TOOL_HOST}". Choose another name.`, ...path);
    if (!prompt && !program && name !== policy.inspector) add('give it a prompt, or a program.', ...path);
    if (program && (prompt || own)) add('a program takes no prompt and no model.', ...path, 'program');
    if (!program && !own && !model)
      add('give it a model, or give one for all agents at the top of the file.', ...path);
    if (!module && (program || tools.length > 0))
      add('name the file with its tools or program as "module".', ...path);
  }
  return problems;
}

export function edgeProblems({ agents, input, policy }: Declaration, graph: Graph): Problem[] {
  const problems: Problem[] = [];
  const reached = graph.reachedFrom(input);
  for (const [name, { until }] of Object.entries(agents)) {
    const add = (message: string, ...keys: string[]): number =>
      problems.push({ path: ['agents', name, ...keys], message });
    const [senders, recipients] = [graph.senders(name).length, graph.recipients(name).length];
    if (name === policy.inspector) {
      if (reached.has(name) || senders + recipients > 0)
        add('the inspector only corrects, so it takes no edge and no input.');
      continue;
    }
    if (!reached.has(name)) add('nothing reaches it. Add an edge to it, or list it under input.');
    if (until && graph.groupOf(name).length === 1) add(`it ends a loop, and ${name} is in none.`, 'until');
    if (senders > MAX_PARENTS) add(`it has ${senders} edges coming in, and can cite ${MAX_PARENTS} at most.`);
    if (recipients > MAX_RECIPIENTS)
      add(`it has ${recipients} edges going out, and the limit is ${MAX_RECIPIENTS}.`);
  }
  return problems;
}
