import type { Command } from 'commander';
import { example } from '../../conventions.ts';
import { collusionCommands } from './collusion/index.ts';
import { simulateCommands } from './simulate/index.ts';

export function labCommand(program: Command): void {
  const lab = program
    .command('lab')
    .description('attack the protocol and measure it')
    .addHelpText('after', example('venire lab simulate --seeds 500'));
  for (const register of [...simulateCommands, ...collusionCommands]) register(lab);
}
