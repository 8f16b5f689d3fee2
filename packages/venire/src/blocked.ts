/** Where clients and frameworks keep the error that they were given. */
const WRAPPERS = ['error', 'cause', 'data', 'lastError'];
const MAX_DEPTH = 8;

/** Some frameworks keep only the message. */
const MESSAGE = /Venire blocked this output\. \\?"venire ledger show [0-9a-f]{64}/;

/** Whether the gateway blocked an output. An outage, a wrong key and an upstream's error are not blocks. */
export function isBlocked(error: unknown): boolean {
  const search = (value: unknown, depth: number): boolean => {
    if (typeof value === 'string') return MESSAGE.test(value);
    if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return false;
    const fields = value as Record<string, unknown>;
    return (
      fields.code === 'output_blocked' ||
      ['message', ...WRAPPERS].some((key) => search(fields[key], depth + 1))
    );
  };
  return search(error, 0);
}
