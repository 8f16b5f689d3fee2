/** Groups items by key. The largest group comes first, and of equal groups the earliest. */
export function bySupport<T>(items: T[], keyOf: (item: T) => unknown = (item) => item): [T, ...T[]][] {
  const groups = new Map<unknown, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()].sort((a, b) => b.length - a.length);
}

export const commonest = <T>(items: T[]): T | undefined => bySupport(items)[0]?.[0];
