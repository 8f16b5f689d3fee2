import type { Command } from 'commander';

export const simulateCommands: ((lab: Command) => void)[] = [];
