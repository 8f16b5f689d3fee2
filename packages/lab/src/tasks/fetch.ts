/** Downloads a public task from its pinned source. Nothing is put in place until all of it has been checked. */
import { createHash } from 'node:crypto';
import { mkdir, mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { InputError, messageOf, UnavailableError } from '@venire/protocol';
import { loadTask } from './load.ts';
import { type PublicTask, SOURCES, type Source, type SourceFile } from './sources.ts';

const GITHUB_FILES = 'https://raw.githubusercontent.com';
const MAX_BYTES = 32 * 2 ** 20;
const TIMEOUT_MS = 120_000;

export interface FetchOptions {
  /** The task gets a folder of its name in here. */
  dir: string;
  /** A server that has GitHub's paths: OWNER/REPOSITORY/COMMIT/FILE. */
  mirror?: string;
  /** Replaces files that differ from the source's. */
  force?: boolean;
}

interface Fetched {
  path: string;
  items: number;
  files: { name: string; sha256: string; verified: boolean; downloaded: boolean }[];
}

export async function fetchTask(
  name: PublicTask,
  options: FetchOptions,
  source: Source = SOURCES[name],
): Promise<Fetched> {
  const path = join(options.dir, name);
  const copies: Copy[] = [];
  for (const file of source.files) copies.push(await obtain(source, file, join(path, file.name), options));
  const items = await install(name, copies, path).catch((cause: unknown) => {
    if (cause instanceof UnavailableError) throw cause;
    throw new InputError(`Cannot write to ${path}: ${messageOf(cause)}. Name another folder with --dir.`, {
      cause,
    });
  });
  const files = copies.map(({ file, bytes, downloaded }) => ({
    name: file.name,
    sha256: sha256Of(bytes),
    verified: file.sha256 !== undefined,
    downloaded,
  }));
  return { path, items, files };
}

interface Copy {
  file: SourceFile;
  bytes: Buffer;
  downloaded: boolean;
}

const sha256Of = (bytes: Buffer): string => createHash('sha256').update(bytes).digest('hex');

async function obtain(source: Source, file: SourceFile, path: string, options: FetchOptions): Promise<Copy> {
  const present = await readFile(path).catch(() => undefined);
  if (present && sha256Of(present) === file.sha256) return { file, bytes: present, downloaded: false };
  const { repository, commit, folder } = source;
  const parts = [repository, commit, folder, file.name].filter(Boolean).join('/');
  const url = `${(options.mirror ?? GITHUB_FILES).replace(/\/+$/, '')}/${encodeURI(parts)}`;
  const bytes = await download(url);
  if (file.sha256 !== undefined && sha256Of(bytes) !== file.sha256) {
    throw new UnavailableError(
      `${url} is not the pinned file: its SHA-256 is ${sha256Of(bytes)}, not ${file.sha256}. Nothing was saved.`,
    );
  }
  if (present && !present.equals(bytes) && !options.force) {
    throw new InputError(
      `${path} exists and differs from the source's. Move it, or add --force to replace it.`,
    );
  }
  return { file, bytes, downloaded: true };
}

async function download(url: string): Promise<Buffer> {
  try {
    // A redirect would lead to a host that the user did not ask for.
    const response = await fetch(url, { redirect: 'manual', signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (response.status !== 200) throw new Error(`the server answered ${response.status}`);
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > MAX_BYTES) throw new Error(`it is over ${MAX_BYTES} bytes`);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch (cause) {
    const reason = messageOf((cause as Error).cause ?? cause) || messageOf(cause);
    throw new UnavailableError(`Cannot download ${url}: ${reason}. Try again, or name a --mirror.`, {
      cause,
    });
  }
}

/** Checks that the files can be loaded as the task, moves them into place, and returns the number of items. */
async function install(name: PublicTask, copies: Copy[], path: string): Promise<number> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const draft = await mkdtemp(`${path}.part-`);
  const prepared = async (folder: string, { name }: SourceFile): Promise<string> => {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    return join(folder, name);
  };
  try {
    for (const { file, bytes } of copies) await writeFile(await prepared(draft, file), bytes);
    const task = await loadTask(name, { file: draft, limit: Number.POSITIVE_INFINITY }).catch((cause) => {
      throw new UnavailableError(`What arrived is not ${name}, and was not saved. ${messageOf(cause)}`);
    });
    for (const { file } of copies) await rename(join(draft, file.name), await prepared(path, file));
    return task.items.length;
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}
