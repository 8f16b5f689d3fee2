import { InputError, messageOf } from '@venire/protocol';
import { nameOf } from '@venire/records';
import { parse } from 'csv-parse/sync';
import type { Problem, ProblemSet } from '../task.ts';
import { byLikeness, CHRF, type Likeness } from './problems.ts';
import { checkNotEmpty, readText, withLocation } from './rows.ts';

const SOURCE = 'chinese_source';
const TARGET = 'english_target_correct';

interface CsvRow {
  record: string[];
  info: { lines: number };
}

export async function readCommonMt(path: string): Promise<ProblemSet> {
  const [header, ...rows] = rowsOf(path, await readText(path));
  const columns = header?.record.map((name) => name.toLowerCase()) ?? [];
  if (!columns.includes(SOURCE) || !columns.includes(TARGET)) throw noHeader(path);
  const problems = rows
    .filter(({ record }) => record.join().toLowerCase() !== columns.join())
    .map(({ record, info }, index): Problem => {
      const where = `${path}, line ${info.lines}`;
      const sentences = withLocation(where, () => sentencesIn(record, columns));
      return {
        id: String(index + 1),
        where,
        question: `Translate this Chinese sentence into English.\n\n${sentences.source}`,
        ...byLikeness(sentences, 'only the translation'),
      };
    });
  checkNotEmpty(path, problems);
  return { kind: 'translation', metric: CHRF, answerForm: 'text', problems, defaultLimit: 100 };
}

function sentencesIn(record: string[], columns: string[]): Likeness {
  // A stray delimiter would cut a reference short.
  if (record.length < columns.findLastIndex(Boolean) + 1 || record.slice(columns.length).some(Boolean)) {
    throw new InputError(`it has ${record.length} cells under ${columns.length} headings; check its quotes`);
  }
  const cell = (column: string): string => nameOf(record[columns.indexOf(column)], column);
  return { source: cell(SOURCE), reference: cell(TARGET) };
}

/** Parses from the header down, with the delimiter that the header uses. */
function rowsOf(path: string, text: string): CsvRow[] {
  const lines = text.split('\n');
  const start = lines.findIndex((line) => line.toLowerCase().includes(SOURCE));
  const delimiter = lines[start]?.match(/[,;\t|]/)?.[0];
  if (!delimiter) throw noHeader(path);
  try {
    // Any title is blanked and not removed, so that the line numbers stay right.
    return parse(lines.fill('', 0, start).join('\n'), {
      delimiter,
      info: true,
      trim: true,
      relax_column_count: true,
      skip_records_with_empty_values: true,
    }) as unknown as CsvRow[];
  } catch (cause) {
    throw new InputError(`${path} is not valid CSV: ${messageOf(cause)}.`, { cause });
  }
}

const noHeader = (path: string): InputError =>
  new InputError(`${path} has no header with the columns ${SOURCE} and ${TARGET}. Name a CommonMT file.`);
