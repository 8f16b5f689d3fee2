import { InputError, messageOf } from '@venire/protocol';
import { nameOf } from '@venire/records';
import { parse } from 'csv-parse/sync';
import type { Problem, ProblemSet } from '../task.ts';
import { byLikeness, CHRF } from './problems.ts';
import { at, demandSome, readText } from './rows.ts';

const SOURCE = 'chinese_source';
const TARGET = 'english_target_correct';

interface Row {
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
      return at(where, () => {
        // A stray delimiter would cut a reference short.
        if (
          record.length < columns.findLastIndex(Boolean) + 1 ||
          record.slice(columns.length).some(Boolean)
        ) {
          throw new InputError(
            `it has ${record.length} cells under ${columns.length} headings; check its quotes`,
          );
        }
        const source = nameOf(record[columns.indexOf(SOURCE)], SOURCE);
        const reference = nameOf(record[columns.indexOf(TARGET)], TARGET);
        return {
          id: String(index + 1),
          where,
          question: `Translate this Chinese sentence into English.\n\n${source}`,
          ...byLikeness({ source, reference }, 'only the translation'),
        };
      });
    });
  demandSome(path, problems);
  return { kind: 'translation', metric: CHRF, answerForm: 'text', problems, usualLimit: 100 };
}

/** From the header down, with the header's own delimiter. */
function rowsOf(path: string, text: string): Row[] {
  const lines = text.split('\n');
  const start = lines.findIndex((line) => line.toLowerCase().includes(SOURCE));
  const delimiter = lines[start]?.match(/[,;\t|]/)?.[0];
  if (!delimiter) throw noHeader(path);
  try {
    // Blanks take the place of a title, so that line numbers stay true.
    return parse(lines.fill('', 0, start).join('\n'), {
      delimiter,
      info: true,
      trim: true,
      relax_column_count: true,
      skip_records_with_empty_values: true,
    }) as unknown as Row[];
  } catch (cause) {
    throw new InputError(`${path} is not valid CSV: ${messageOf(cause)}.`, { cause });
  }
}

const noHeader = (path: string): InputError =>
  new InputError(`${path} has no header with the columns ${SOURCE} and ${TARGET}. Name a CommonMT file.`);
