import { readFileSync } from 'node:fs';
import { dirname, resolve as resolvePath } from 'node:path';
import { decodeText } from '@venire/judges/records/text';
import { InputError, messageOf } from '@venire/protocol/errors';
import { LineCounter, parseDocument } from 'yaml';
import { describe, type Problem, problemOf, unknownKeys } from './explain.ts';
import { type Config, configProblems, edgeProblems, resolve } from './resolve.ts';
import { configSchema } from './schema.ts';

export const DEFAULT_CONFIG_FILE = 'venire.yaml';

/** With no path, the defaults. */
export function loadConfig(path?: string): Config {
  if (path === undefined) return parseConfig('');
  let text: string;
  try {
    text = decodeText(readFileSync(path));
  } catch (error) {
    throw new InputError(`Cannot read the configuration ${path}: ${messageOf(error)}`);
  }
  return parseConfig(text, path);
}

/** The text is YAML, and so may be JSON. */
export function parseConfig(text: string, file = DEFAULT_CONFIG_FILE): Config {
  const lineCounter = new LineCounter();
  const document = parseDocument(text.replaceAll(/\r\n?/g, '\n'), {
    lineCounter,
    prettyErrors: false,
    merge: true,
  });
  const [broken] = [...document.errors, ...document.warnings];
  if (broken)
    throw new InputError(`${file}, line ${lineCounter.linePos(broken.pos[0]).line}: ${broken.message}`);
  const refusal = (problems: Problem[]): InputError =>
    new InputError(problems.map((problem) => describe(file, document, lineCounter, problem)).join('\n'));

  let value: unknown;
  try {
    value = document.toJS();
  } catch (error) {
    throw refusal([{ path: [], message: messageOf(error) }]);
  }
  const parsed = configSchema.safeParse(value, { error: unknownKeys });
  if (!parsed.success) throw refusal(parsed.error.issues.map(problemOf));
  const badEdges = edgeProblems(parsed.data);
  if (badEdges.length > 0) throw refusal(badEdges);
  const config = resolve(parsed.data, dirname(resolvePath(file)));
  const problems = configProblems(config);
  if (problems.length > 0) throw refusal(problems);
  return config;
}
