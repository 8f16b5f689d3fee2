import { InputError, messageOf, UnavailableError } from '@venire/protocol/errors';
import { Command, CommanderError } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { judgingCommands } from './commands/judging/index.ts';
import { EXIT, example } from './conventions.ts';
import { printableLines, warn } from './terminal.ts';

const program = new Command('venire')
  .description(manifest.description)
  .version(manifest.version)
  .addHelpText('after', example('venire audit outputs.jsonl'))
  .configureOutput({ outputError: (text, write) => write(printableLines(text)) })
  .exitOverride();

// Each command loads its code only when it runs, so that a peer carries nothing of the others.
for (const register of [...judgingCommands]) register(program);

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.badInput;
  const expected = error instanceof InputError || error instanceof UnavailableError;
  warn(`venire: ${!expected && error instanceof Error ? error.stack : messageOf(error)}`);
  return error instanceof InputError ? EXIT.badInput : EXIT.unreachable;
}

// A reader such as `head` may leave early. Exiting runs the clean-up that stops our processes.
process.stdout.on('error', () => process.exit(EXIT.no));

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = report(error);
}
