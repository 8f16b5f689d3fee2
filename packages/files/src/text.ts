/** Reads a file as people save it: UTF-8, or UTF-16 with a byte-order mark, and either of them gzipped. */
import { isUtf8 } from 'node:buffer';
import { createGunzip, gunzipSync } from 'node:zlib';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { InputError, messageOf } from '@venire/protocol';

type Chunks = AsyncIterable<Uint8Array>;

/** A small gzip file can unpack to gigabytes, and `decodeText` holds the result in memory. */
const MAX_UNPACKED_BYTES = 256 * 1024 * 1024;
const HEAD_BYTES = 8;

export const NOT_UTF8 = 'not valid UTF-8; save it as UTF-8';
const NOT_TEXT = 'it is not text: it may be a zip archive, UTF-32, or UTF-16 without a byte-order mark';

const isGzip = (head: Uint8Array): boolean => head[0] === 0x1f && head[1] === 0x8b;

const damagedGzip = (cause: unknown): InputError =>
  new InputError(`the gzip data is cut short or damaged (${messageOf(cause)})`);

function encodingOf(bytes: Uint8Array): string {
  const encoding = getBOMEncoding(bytes) ?? 'utf-8';
  // A zero byte is valid UTF-8, so without this check such a file would be decoded into nonsense.
  if (new TextDecoder(encoding).decode(bytes.subarray(0, HEAD_BYTES)).includes('\0'))
    throw new InputError(`${NOT_TEXT}; save it as UTF-8`);
  return encoding;
}

/** Decodes a whole file. Its errors do not name the file, so the caller should. */
export function decodeText(file: Uint8Array): string {
  const bytes = isGzip(file) ? gunzipWhole(file) : Buffer.from(file);
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    if (encoding !== 'utf-8') throw new InputError('it is not valid UTF-16; save it as UTF-8');
    const lines = bytes.toString('latin1').split('\n');
    const broken = lines.findIndex((line) => !isUtf8(Buffer.from(line, 'latin1')));
    throw new InputError(`line ${broken + 1} is ${NOT_UTF8}`);
  }
}

function gunzipWhole(bytes: Uint8Array): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_UNPACKED_BYTES });
  } catch (error) {
    if (error instanceof RangeError) throw new InputError(`it unpacks to over ${MAX_UNPACKED_BYTES} bytes`);
    throw damagedGzip(error);
  }
}

/** Converts a stream to UTF-8. What is UTF-8 already passes unchecked, so that a bad byte spoils only one record. */
export async function* toUtf8(source: Chunks): Chunks {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for await (const chunk of withHead(gunzipIfPacked(withHead(source)))) {
    decoder ??= new TextDecoder(encodingOf(chunk), { fatal: true });
    yield decoder.encoding === 'utf-8' ? chunk : Buffer.from(decoder.decode(chunk, { stream: true }));
  }
  // This throws if the text ends in the middle of a character.
  decoder?.decode();
}

/** A pipe may deliver one byte at a time. This makes the first chunk long enough to hold a signature. */
async function* withHead(source: Chunks): Chunks {
  let head: Buffer | undefined = Buffer.alloc(0);
  for await (const chunk of source) {
    if (!head) yield chunk;
    else head = Buffer.concat([head, chunk]);
    if (head && head.length >= HEAD_BYTES) {
      yield head;
      head = undefined;
    }
  }
  if (head?.length) yield head;
}

async function* gunzipIfPacked(source: Chunks): Chunks {
  let gunzip: ReturnType<typeof gunzipper> | false | undefined;
  for await (const chunk of source) {
    gunzip ??= isGzip(chunk) && gunzipper();
    if (gunzip) yield* gunzip(chunk);
    else yield chunk;
  }
  if (gunzip) yield* gunzip();
}

/** A piped stream discards its buffer when it fails, which would lose the good records before a cut. */
function gunzipper(): (chunk?: Uint8Array) => Chunks {
  const unpacked: Buffer[] = [];
  const stream = createGunzip().on('data', (chunk: Buffer) => unpacked.push(chunk));
  return async function* (chunk) {
    const failure = await new Promise<unknown>((settle) => {
      stream.removeAllListeners('error').on('error', settle);
      if (chunk) stream.write(chunk, settle);
      else if (stream.readableEnded) settle(undefined);
      else stream.once('end', settle).end();
    });
    yield* unpacked.splice(0);
    if (failure) throw damagedGzip(failure);
  };
}
