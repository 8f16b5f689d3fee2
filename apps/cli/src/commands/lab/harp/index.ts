import type { Command } from 'commander';

export const harpCommands: ((lab: Command) => void)[] = [];
