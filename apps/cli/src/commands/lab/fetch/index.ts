import type { Command } from 'commander';

export const fetchCommands: ((lab: Command) => void)[] = [];
