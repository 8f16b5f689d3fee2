/** Small matrices, written out: a row is a label and one letter a judge, for pass, dissent or abstain. */
const VERDICT = { p: 'pass', d: 'dissent', a: 'abstain' };

export function matrixOf(judges, rows) {
  const items = rows.map((row, index) => {
    const [label, letters, fault] = row.split(' ');
    const verdicts = new Map(judges.map((judge, column) => [judge, { verdict: VERDICT[letters[column]] }]));
    return { id: String(index), label, fault, verdicts };
  });
  return { judges, items };
}

export const times = (count, row) => Array(count).fill(row);

/** Every way to take `size` of the numbers below `count`. */
export function subsets(count, size) {
  if (size === 0) return [[]];
  if (count < size) return [];
  return [...subsets(count - 1, size), ...subsets(count - 1, size - 1).map((rest) => [...rest, count - 1])];
}
