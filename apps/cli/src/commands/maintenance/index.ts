import type { Command } from 'commander';
import { commandsOf } from '../../conventions.ts';

export function maintenanceCommands(program: Command): void {
  const command = commandsOf(program);

  command('restart', 'restart what "venire up" started, one at a time, keeping the quorum', 'venire restart')
    .argument('[names...]', 'only these auditors, or "gateway"')
    .action(async (names, options) => (await import('./restart.ts')).restart(names, options));

  const only = ['--only <names...>', 'only these peers, "gateway", "viewer" or "operator"'] as const;

  command(
    'backup',
    "copy this machine's keys, settings and ledgers, while they run",
    'venire backup backups/monday',
  )
    .argument('<folder>', 'a new folder for the copy')
    .option(...only)
    .action(async (folder, options) => (await import('./backup.ts')).backup(folder, options));

  command(
    'restore',
    'put a backup back; its auditors sign nothing until "venire roster renew"',
    'venire restore backups/monday --only auditor-2 --replace',
  )
    .argument('<folder>', 'what "venire backup" made')
    .option(...only)
    .option('--replace', 'move aside what is there already')
    .action(async (folder, options) => (await import('./backup.ts')).restore(folder, options));
}
