import type { Command } from 'commander';
import { wholeNumber } from '../../conventions.ts';

const HOUR_S = 3600;

/** For a command that may begin a new epoch. */
export const withChangeOptions = (command: Command): Command =>
  command
    .option(
      '--drain <seconds>',
      'how long to wait for open proposals, which then expire',
      wholeNumber(0, HOUR_S),
      60,
    )
    .option(
      '--deadline <seconds>',
      'how long a key ceremony may take, beside the drain',
      wholeNumber(1, HOUR_S),
      120,
    )
    .option('--force', 'go on without a quorum of the present auditors')
    .option('--dry-run', 'print what would change, and change nothing');
