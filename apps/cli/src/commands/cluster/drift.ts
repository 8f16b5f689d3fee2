import type { Drift } from '@venire/admin';

/** Gives undefined if the file and the cluster agree. */
export function describeDrift({ file, differences, problem }: Drift): string | undefined {
  if (problem) return file ? `${problem} Mend the file, and run "venire apply".` : problem;
  if (differences.length === 0) return undefined;
  const count = differences.length === 1 ? 'one setting' : `${differences.length} settings`;
  return `${file} and the cluster differ in ${count}. Run "venire apply", or see them with "venire apply --dry-run".`;
}
