/** Downloads one file of a model from the Hugging Face Hub, with a bar on standard error if that is a terminal. */
import { createHash } from 'node:crypto';
import { createWriteStream, openSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { send } from '@venire/models';
import { InputError, messageOf, UnavailableError } from '@venire/protocol';
import type { ClassifierSettings, Environment } from './settings.ts';

const HUB = 'https://huggingface.co';
/** An ONNX file cannot be larger. */
const MAX_FILE_BYTES = 2 ** 31;
const MAX_REDIRECTS = 5;
const SILENCE_MS = 300_000;

/** Saves the first of the files that the model has, and returns its hash. */
export async function download(
  { model, revision = 'main' }: ClassifierSettings,
  files: string[],
  path: string,
  env: Environment,
): Promise<string> {
  const base = `${(env.HF_ENDPOINT || HUB).replace(/\/+$/, '')}/${model}/resolve/${encodeURIComponent(revision)}`;
  const token = env.HF_TOKEN?.trim();
  // The error about a bad header would quote it.
  if (token && !/^[!-~]+$/.test(token)) throw new InputError('HF_TOKEN holds a character that no token has.');
  const silence = new AbortController();
  const timer = setTimeout(() => silence.abort(new Error('the server has gone silent')), SILENCE_MS);
  try {
    for (const file of files) {
      const response = await follow(new URL(`${base}/${encodeURI(file)}`), token, silence.signal);
      if (response.ok) return await save(response, path, `${model} ${file}`, () => timer.refresh());
      await response.body?.cancel();
      if ([401, 403].includes(response.status)) {
        throw new InputError(
          `The Hub refuses ${file} of ${model} (${response.status}). Check the name. A gated or private model needs HF_TOKEN.`,
        );
      }
      if (response.status !== 404) throw new Error(`the server answered ${response.status}`);
    }
  } catch (error) {
    if (error instanceof InputError) throw error;
    const why = messageOf((error as Error).cause ?? error) || messageOf(error);
    throw new UnavailableError(`Cannot download ${model}: ${why}. Try again, or give a folder as the model.`);
  } finally {
    clearTimeout(timer);
  }
  throw new InputError(
    `${model} has no ${files.join(' or ')} at ${revision}. Check the name, name its ONNX file with "file", or export the model to ONNX and give that folder.`,
  );
}

/** The Hub sends large files from other hosts, which must not see the token. */
async function follow(first: URL, token: string | undefined, signal: AbortSignal): Promise<Response> {
  for (let [url, hops] = [first, 0]; ; hops++) {
    const headers = token && url.origin === first.origin ? { authorization: `Bearer ${token}` } : undefined;
    const response = await send(url.href, { headers, signal });
    const location = response.headers.get('location');
    if (response.ok || !location || hops === MAX_REDIRECTS) return response;
    await response.body?.cancel();
    url = new URL(location, url);
  }
}

async function save(response: Response, path: string, title: string, onBytes: () => void): Promise<string> {
  const { Presets, SingleBar } = await import('cli-progress');
  const bar = new SingleBar(
    { format: '{bar} {percentage}% {title}', clearOnComplete: true, linewrap: true },
    Presets.shades_classic,
  );
  const hash = createHash('sha256');
  async function* counted(): AsyncGenerator<Uint8Array> {
    let size = 0;
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > MAX_FILE_BYTES) throw new InputError(`${title} is over 2 GiB, and cannot be loaded.`);
      hash.update(chunk);
      bar.update(size);
      onBytes();
      yield chunk;
    }
  }
  bar.start(Number(response.headers.get('content-length')) || 1, 0, { title });
  // A stream that opens its own file may create it after a failure, while the caller is removing the folder.
  const written = createWriteStream(path, { fd: openSync(path, 'w'), flush: true });
  await pipeline(counted, written).finally(() => bar.stop());
  return hash.digest('hex');
}
