import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InputError } from '@venire/protocol';
import { getMimeType } from 'hono/utils/mime';

/** The build puts the page beside the bundle that this file is part of. */
const BUILT = fileURLToPath(new URL('./dashboard', import.meta.url));

export type Assets = Map<string, { type: string; text: string }>;

/** Reads all the page's files, keyed by URL path. No request can then make the server open a file. */
export function readAssets(): Assets {
  if (!existsSync(join(BUILT, 'index.html')))
    throw new InputError(
      `The dashboard's page is missing from ${BUILT}. Run "npm run build", or install Venire again.`,
    );
  const assets: Assets = new Map();
  for (const name of readdirSync(BUILT, { recursive: true, encoding: 'utf8' })) {
    const type = getMimeType(name);
    const path = name === 'index.html' ? '/' : `/${name.replaceAll(sep, '/')}`;
    if (type) assets.set(path, { type, text: readFileSync(join(BUILT, name), 'utf8') });
  }
  return assets;
}
