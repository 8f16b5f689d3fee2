/** Turns a file as people save it (gzipped, UTF-16, with a byte-order mark) into plain UTF-8. */
import { isUtf8 } from 'node:buffer';
import { createGunzip, gunzipSync } from 'node:zlib';
import { InputError, messageOf } from '@venire/protocol';

type Chunks = AsyncIterable<Uint8Array>;

/** A small gzip file can unpack to gigabytes, and `decodeText` holds the result in memory. */
const MAX_UNPACKED_BYTES = 256 * 1024 * 1024;
const SNIFF_BYTES = 4;

export const NOT_UTF8 = 'not valid UTF-8; save it as UTF-8';

const isGzip = (head: Uint8Array): boolean => head[0] === 0x1f && head[1] === 0x8b;

const damagedGzip = (cause: unknown): InputError =>
  new InputError(`the gzip data is cut short or damaged (${messageOf(cause)})`);

/** Without a mark, UTF-16 shows in the zero byte of its first character: JSON and YAML start in ASCII. */
function sniff([a, b, c, d]: Uint8Array): { encoding: string; markBytes: number } {
  const isUtf32 = (a === 0 && b === 0) || (c === 0 && d === 0);
  if (isUtf32) throw new InputError('it is UTF-32 or not text at all; save it as UTF-8');
  if (a === 0x50 && b === 0x4b && c === 3) throw new InputError('it is a zip archive; unpack it first');
  if (a === 0xef && b === 0xbb && c === 0xbf) return { encoding: 'utf-8', markBytes: 3 };
  if (a === 0xff && b === 0xfe) return { encoding: 'utf-16le', markBytes: 2 };
  if (a === 0xfe && b === 0xff) return { encoding: 'utf-16be', markBytes: 2 };
  return { encoding: b === 0 ? 'utf-16le' : a === 0 ? 'utf-16be' : 'utf-8', markBytes: 0 };
}

/** Call the result with each chunk, then with none to learn whether the text ended mid-character. */
function utf16Decoder(encoding: string): (chunk?: Uint8Array) => Buffer {
  const decoder = new TextDecoder(encoding, { fatal: true });
  return (chunk) => {
    try {
      return Buffer.from(decoder.decode(chunk, { stream: chunk !== undefined }));
    } catch {
      throw new InputError('it starts as UTF-16 but is not valid UTF-16; save it as UTF-8');
    }
  };
}

/** A whole file as text. Its errors do not name the file, so the caller should. */
export function decodeText(bytes: Uint8Array): string {
  const plain = isGzip(bytes) ? gunzipWhole(bytes) : Buffer.from(bytes);
  const { encoding, markBytes } = sniff(plain);
  const body = plain.subarray(markBytes);
  if (encoding !== 'utf-8') {
    const decode = utf16Decoder(encoding);
    return Buffer.concat([decode(body), decode()]).toString();
  }
  if (isUtf8(body)) return body.toString();
  const lines = body.toString('latin1').split('\n');
  const broken = lines.findIndex((line) => !isUtf8(Buffer.from(line, 'latin1')));
  throw new InputError(`line ${broken + 1} is ${NOT_UTF8}`);
}

function gunzipWhole(bytes: Uint8Array): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_UNPACKED_BYTES });
  } catch (error) {
    if (error instanceof RangeError) throw new InputError(`it unpacks to over ${MAX_UNPACKED_BYTES} bytes`);
    throw damagedGzip(error);
  }
}

/** The same, as it arrives. UTF-8 is left unchecked here, so that a bad byte costs its own line only. */
export async function* toUtf8(source: Chunks): Chunks {
  let decode: ((chunk?: Uint8Array) => Uint8Array) | undefined;
  for await (const chunk of withHead(gunzipIfPacked(withHead(source)))) {
    if (decode) {
      yield decode(chunk);
      continue;
    }
    const { encoding, markBytes } = sniff(chunk);
    decode = encoding === 'utf-8' ? (bytes = Buffer.alloc(0)) => bytes : utf16Decoder(encoding);
    yield decode(chunk.subarray(markBytes));
  }
  decode?.();
}

/** A pipe may deliver one byte at a time; this makes the first chunk long enough to sniff. */
async function* withHead(source: Chunks): Chunks {
  let head: Buffer | undefined = Buffer.alloc(0);
  for await (const chunk of source) {
    if (!head) yield chunk;
    else head = Buffer.concat([head, chunk]);
    if (head && head.length >= SNIFF_BYTES) {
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

/** Piping would lose what a failing stream has buffered, and those records are still good. */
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
