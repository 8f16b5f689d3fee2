import type { Command } from 'commander';

export const collusionCommands: ((lab: Command) => void)[] = [];
