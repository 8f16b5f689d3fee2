import type { Command } from 'commander';

export const resilienceCommands: ((lab: Command) => void)[] = [];
