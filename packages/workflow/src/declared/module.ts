/** The user's own code: tools and programs, as the named exports of one module. */
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import { type KeyPath, suggestion, type YamlFile } from '@venire/config';
import { messageOf } from '@venire/protocol';
import { compileSchema } from '@venire/records';
import { z } from 'zod';
import type { AgentHandler } from '../agent-handler.ts';
import type { Tool } from '../tools.ts';
import { type Declaration, TOOL_HOST } from './schema.ts';

type Code = (...args: unknown[]) => unknown;

const isCode = (value: unknown): value is Code => typeof value === 'function';

const toolSchema = z.object(
  {
    description: z.string().optional(),
    parameters: z.record(z.string(), z.json()).default({ type: 'object', properties: {} }),
    // It has no default, since a wrong guess would let a call run unaudited.
    sideEffects: z.boolean('say true or false'),
    run: z.custom<Code>(isCode, 'give a function'),
  },
  'export an object with sideEffects and run',
);

/** What both a roster and the chat completions API take as a name. */
const TOOL_NAME = /^[A-Za-z0-9][\w-]{0,63}$/;

const asText = (value: unknown): string =>
  typeof value === 'string' ? value : JSON.stringify(value ?? null);

/** The tool has run by now. An error would tell the model that it had not, and invite a second call. */
function resultOf(value: unknown): string {
  try {
    return asText(value) ?? inspect(value);
  } catch {
    return inspect(value);
  }
}

interface ModuleExports {
  tools: Tool[];
  /** By agent. */
  programs: Map<string, AgentHandler>;
}

export async function loadModule(file: YamlFile, { module, agents }: Declaration): Promise<ModuleExports> {
  const tools = new Map<string, Tool>();
  const programs = new Map<string, AgentHandler>();
  if (module === undefined) return { tools: [], programs };
  const refuse = (path: KeyPath, error: unknown): void => file.refuse([{ path, message: messageOf(error) }]);
  const path = resolve(file.dir, module);
  const exported: Record<string, unknown> = await import(pathToFileURL(path).href).catch((error) =>
    refuse(['module'], `cannot load ${path}: ${messageOf(error).replace(/ imported from .*/, '')}`),
  );

  function read(key: KeyPath, name: string, take: (value: unknown) => void): void {
    if (!(name in exported))
      refuse(key, `${module} exports no "${name}".${suggestion(name, Object.keys(exported))}`);
    try {
      take(exported[name]);
    } catch (error) {
      refuse(key, `${name} in ${module}: ${messageOf(error)}`);
    }
  }

  for (const [agent, { program, tools: names }] of Object.entries(agents)) {
    if (program)
      read(['agents', agent, 'program'], program, (value) => programs.set(agent, programOf(value)));
    for (const name of names) {
      if (!tools.has(name))
        read(['agents', agent, 'tools'], name, (value) => tools.set(name, toolOf(name, value)));
      tools.get(name)?.callers?.push(agent);
    }
  }
  return { tools: [...tools.values()], programs };
}

function programOf(value: unknown): AgentHandler {
  if (!isCode(value)) throw new Error('a program is a function.');
  return async (turn) => {
    const output = await value(turn);
    if (output === undefined) throw new Error('its program returned nothing.');
    return asText(output);
  };
}

function toolOf(name: string, value: unknown): Tool {
  if (!TOOL_NAME.test(name)) throw new Error("a tool's name has up to 64 letters, digits and underscores.");
  const { data, error } = toolSchema.safeParse(value);
  if (!data)
    throw new Error(error.issues.map(({ path, message }) => [...path, message].join(': ')).join('; '));
  const { run, ...spec } = data;
  const validate = compileSchema(spec.parameters);
  return {
    ...spec,
    name,
    host: TOOL_HOST,
    callers: [],
    async run({ input, caller, run: id }) {
      const args: unknown = JSON.parse(input.trim() || '{}');
      const faults = validate(args).map(({ instancePath, message }) => `arguments${instancePath} ${message}`);
      if (faults.length > 0) throw new Error(faults.join(', '));
      return resultOf(await run.call(value, args, { caller, run: id }));
    },
  };
}
