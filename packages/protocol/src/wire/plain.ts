const MAX_DEPTH = 8;
const MAX_VALUES = 32_768;

/** After each of these markers comes a big-endian count of that many bytes. */
const COUNTED: Record<number, [width: number, of: 'nothing' | 'bytes' | 'items' | 'pairs']> = {
  196: [1, 'bytes'],
  197: [2, 'bytes'],
  198: [4, 'bytes'],
  204: [1, 'nothing'],
  205: [2, 'nothing'],
  206: [4, 'nothing'],
  217: [1, 'bytes'],
  218: [2, 'bytes'],
  219: [4, 'bytes'],
  220: [2, 'items'],
  222: [2, 'pairs'],
};

/**
 * Whether the bytes are exactly one small, shallow value made of nil, booleans, unsigned 32-bit integers, text,
 * binary, arrays and maps. msgpackr's options stop it from writing extensions but not from reading them, so a
 * peer's bytes pass this walk before they reach it.
 */
export function isPlainMessagePack(bytes: Uint8Array): boolean {
  let position = 0;
  let values = 0;

  const skipAll = (count: number, depth: number): boolean => {
    for (let index = 0; index < count; index++) if (!skip(depth)) return false;
    return true;
  };

  const skip = (depth: number): boolean => {
    const marker = bytes[position++];
    if (marker === undefined || depth > MAX_DEPTH || ++values > MAX_VALUES) return false;
    if (marker < 0x80 || marker === 0xc0 || marker === 0xc2 || marker === 0xc3) return true;
    if (marker < 0x90) return skipAll(2 * (marker - 0x80), depth + 1);
    if (marker < 0xa0) return skipAll(marker - 0x90, depth + 1);
    if (marker < 0xc0) {
      position += marker - 0xa0;
      return true;
    }
    const counted = COUNTED[marker];
    if (!counted) return false;
    const [width, of] = counted;
    let count = 0;
    for (let index = 0; index < width; index++) count = count * 256 + (bytes[position++] ?? 0);
    if (of === 'items' || of === 'pairs') return skipAll(of === 'pairs' ? 2 * count : count, depth + 1);
    if (of === 'bytes') position += count;
    return true;
  };

  return skip(0) && position === bytes.length;
}
