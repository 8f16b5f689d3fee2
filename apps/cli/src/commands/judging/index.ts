import type { Command } from 'commander';

export const judgingCommands: ((program: Command) => void)[] = [];
