import { realpathSync } from 'node:fs';

/** The arguments to Node.js that run this same program again. */
export const self = (...args: string[]): string[] => [realpathSync(process.argv[1] ?? ''), ...args];

export const plainPeer = (_name: string, home: string): string[] => self('node', '--home', home);
