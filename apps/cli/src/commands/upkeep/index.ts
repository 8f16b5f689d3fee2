import type { Command } from 'commander';
import { clusterOption, example, jsonOption } from '../../conventions.ts';

export function upkeepCommands(program: Command): void {
  const command = (name: string, description: string, ...examples: string[]): Command =>
    program
      .command(name)
      .description(description)
      .addOption(clusterOption())
      .addOption(jsonOption())
      .addHelpText('after', example(...examples));

  command('restart', 'restart what "venire up" started, one at a time, keeping the quorum', 'venire restart')
    .argument('[names...]', 'only these auditors, or "gateway"')
    .action(async (names, options) => (await import('./restart.ts')).restart(names, options));
}
