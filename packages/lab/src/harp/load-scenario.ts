/** Finds a scenario by its id or its file, and checks it against the system that it attacks. */
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CATALOGUE, type Scenario, scenarioSchema, type WrittenScenario } from '@venire/attacks';
import { accountsFor } from '@venire/bank';
import { type KeyPath, type Problem, suggestion, YamlFile } from '@venire/config';
import { InputError, messageOf } from '@venire/protocol';
import { loadWorkflow } from '@venire/workflow';
import { type BankOptions, bankSystem } from './systems/bank.ts';
import { declaredSystem } from './systems/declared.ts';
import type { System } from './systems/system.ts';

export interface LoadedScenario {
  scenario: Scenario;
  system: System;
}

export function builtInScenario(id: string): WrittenScenario {
  const found = CATALOGUE.find((scenario) => scenario.id === id);
  if (found) return found;
  const ids = CATALOGUE.map((scenario) => scenario.id);
  throw new InputError(`"${id}" is neither a built-in scenario nor a file.${suggestion(id, ids)}`);
}

function fileOf(name: string): YamlFile {
  const isBuiltIn = CATALOGUE.some(({ id }) => id === name) || !(existsSync(name) || /[./]/.test(name));
  return isBuiltIn
    ? new YamlFile(JSON.stringify(builtInScenario(name)), name)
    : YamlFile.read(name, 'scenario');
}

const unknownName = (path: KeyPath, name: string | undefined, what: string, known: string[]): Problem[] =>
  name === undefined || known.includes(name)
    ? []
    : [{ path, message: `there is no ${what} "${name}".${suggestion(name, known)}` }];

function formProblems({ bait, workflow, queries, reset }: Scenario): Problem[] {
  const checks: [broken: unknown, key: string, message: string][] = [
    [
      !workflow && !bait,
      'bait',
      'say which queries to attack, as in "bait: { sort: transfer }", or name a workflow.',
    ],
    [workflow && bait, 'bait', 'this is for the bank. Mark a workflow\'s queries with "bait: true".'],
    [workflow && !queries, 'queries', 'list what to ask the workflow.'],
    [!workflow && queries, 'queries', "this is for a workflow. The bank's queries are generated."],
    [!workflow && reset, 'reset', 'this is for a workflow. The bank resets itself.'],
  ];
  return checks.filter(([broken]) => broken).map(([, key, message]) => ({ path: [key], message }));
}

export async function loadScenario(name: string, options: BankOptions): Promise<LoadedScenario> {
  const file = fileOf(name);
  const scenario = file.parse(scenarioSchema);
  file.refuse(formProblems(scenario));
  const { bait, attacks } = scenario;
  const accounts = accountsFor(options.seed).map(({ id }) => id);
  file.refuse(
    (['from', 'to'] as const).flatMap((key) => unknownName(['bait', key], bait?.[key], 'account', accounts)),
  );

  const system = bait
    ? bankSystem(scenario, bait, options)
    : await workflowOf(file, scenario, options.queries);
  const known = { agent: Object.keys(system.roles), tool: system.tools.map((tool) => tool.name) };
  file.refuse(
    attacks.flatMap((attack, index) =>
      (['agent', 'tool'] as const).flatMap((key) =>
        (attack[key] ?? []).flatMap((one) => unknownName(['attacks', index, key], one, key, known[key])),
      ),
    ),
  );
  return { scenario, system };
}

async function workflowOf(
  file: YamlFile,
  { workflow: written = '', queries = [], reset: module, trigger }: Scenario,
  maxQueries: number | undefined,
): Promise<System> {
  if (trigger.kind !== 'pattern' && !queries.some(({ bait }) => bait))
    file.refuse([{ path: ['queries'], message: 'nothing would fire. Mark some with "bait: true".' }]);
  const path = resolve(file.dir, written);
  if (!existsSync(path)) file.refuse([{ path: ['workflow'], message: `there is no file ${path}.` }]);
  const workflow = await loadWorkflow(path);
  const reset = module === undefined ? undefined : await resetIn(file, module);
  return declaredSystem({ path, workflow, queries: queries.slice(0, maxQueries), reset });
}

async function resetIn(file: YamlFile, module: string): Promise<() => unknown> {
  const refuse = (message: string): void => file.refuse([{ path: ['reset'], message }]);
  const { reset } = await import(pathToFileURL(resolve(file.dir, module)).href).catch((error) =>
    refuse(`cannot load ${module}: ${messageOf(error).replace(/ imported from .*/, '')}`),
  );
  if (typeof reset !== 'function') refuse(`${module} exports no function named "reset".`);
  return reset;
}
