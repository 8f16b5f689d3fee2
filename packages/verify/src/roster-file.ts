import { readJson } from '@venire/files';
import { type Chain, openChain } from '@venire/protocol';

/** Reads a `roster.json`, and verifies every epoch in it. */
export const readChain = async (path: string): Promise<Chain> => openChain(readJson(path), path);
