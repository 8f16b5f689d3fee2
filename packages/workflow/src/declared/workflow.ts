import {
  type AgentConfig,
  agentSchema,
  type Config,
  configIn,
  type Edge,
  refuseUnusedKeys,
  YamlFile,
} from '@venire/config';
import { createModelClient, type Endpoint } from '@venire/models';
import { assert } from '@venire/protocol';
import type { AgentHandler } from '../agent-handler.ts';
import { completeConfig } from '../complete-config.ts';
import { INSPECTOR_PROMPT, type ModelHandlerOptions, modelHandler } from '../model-handler.ts';
import type { Tool } from '../tools.ts';
import type { Role } from '../turn-types.ts';
import { Graph } from './graph.ts';
import { loadModule } from './module.ts';
import { castProblems, flowProblems } from './problems.ts';
import { type Declaration, type Part, REQUESTER, TOOL_HOST, workflowSchema } from './schema.ts';

export interface Workflow extends Pick<Declaration, 'input' | 'output' | 'rounds' | 'turnTimeoutMs'> {
  /** The declared agents, with the requester, the tools' host and the edges that they and the inspector need. */
  config: Config;
  /** The declared edges alone. */
  graph: Graph;
  /** By declared agent. One without a program has a model. */
  parts: Map<string, Part>;
  tools: Tool[];
  programs: Map<string, AgentHandler>;
}

export type Connect = (endpoint: Endpoint, agent: string) => ModelHandlerOptions['client'];

/** Reads the file and imports its module. Whatever is wrong with either is an `InputError` that names the line. */
export async function loadWorkflow(path: string): Promise<Workflow> {
  const file = YamlFile.read(path, 'workflow');
  const declared = file.parse(workflowSchema);
  const { input, output, rounds, turnTimeoutMs } = declared;
  const entries = Object.entries(declared.agents);
  file.refuse(castProblems(declared));
  const terms = entries.map(([name, { tier, demands, criteria, allowedTools }]) => [
    name,
    agentSchema.parse({ tier, demands, criteria, allowedTools }),
  ]);
  const written = { ...declared, agents: Object.fromEntries(terms) };
  const own = configIn(file, written);
  const graph = new Graph(Object.keys(declared.agents), declared.edges);
  file.refuse(flowProblems(declared, graph));
  if (output === own.inspector) file.refuse([{ path: ['output'], message: 'the inspector only corrects.' }]);
  refuseUnusedKeys(file, written, own, own.policy.onReject);

  const { tools, programs } = await loadModule(file, declared);
  if (own.inspector) admitInspector(file, own.inspector, tools);
  const parts = new Map(
    entries.map(([name, part]) => [name, { ...part, model: part.model ?? declared.model }]),
  );
  const config = completeConfig(withServants(own, tools), tools);
  return { input, output, rounds, turnTimeoutMs, config, graph, parts, tools, programs };
}

/** It repeats the look-ups of whoever it corrects, and causes nothing. */
function admitInspector(file: YamlFile, inspector: string, tools: Tool[]): void {
  for (const { name, sideEffects, callers } of tools) {
    if (!sideEffects) callers?.push(inspector);
    else if (callers?.includes(inspector)) {
      const message = `${name} has side effects, and the inspector only corrects.`;
      file.refuse([{ path: ['agents', inspector, 'tools'], message }]);
    }
  }
}

function withServants(config: Config, tools: Tool[]): Config {
  const servant = (name: string): AgentConfig => ({
    ...agentSchema.parse({ requester: name === REQUESTER }),
    name,
    tier: 'direct',
  });
  // The requester is last, so that nobody dials it: it signs, and need not run.
  const servants = (tools.length > 0 ? [TOOL_HOST, REQUESTER] : [REQUESTER]).map(servant);
  const callers = new Set(tools.flatMap(({ sideEffects, callers = [] }) => (sideEffects ? callers : [])));
  const edges = [...config.edges, ...[...callers].map((caller): Edge => [caller, TOOL_HOST])];
  return { ...config, agents: [...config.agents, ...servants], edges };
}

export const workersOf = ({ parts }: Workflow): string[] => [...parts.keys()];

export function roleOf(
  { parts, programs, tools: all, config }: Workflow,
  agent: string,
  connect: Connect = (endpoint) => createModelClient(endpoint, process.env),
): Role {
  const part = parts.get(agent);
  const tools = all.filter(({ name }) => part?.tools.includes(name));
  const program = programs.get(agent);
  if (program) return { handler: program, tools };
  assert(part?.model, `${agent} has a program or a model`);
  const { prompt = INSPECTOR_PROMPT, toolRounds } = part;
  const { temperature, maxTokens, ...endpoint } = part.model;
  const handler = modelHandler({
    client: connect(endpoint, agent),
    prompt,
    toolRounds,
    temperature,
    maxTokens,
  });
  // A prompt may state facts, and the judges would otherwise take those for inventions.
  const evidence = config.policy.attestedEvidence ? [] : [{ kind: 'message', role: 'system', text: prompt }];
  return { handler, tools, evidence };
}
