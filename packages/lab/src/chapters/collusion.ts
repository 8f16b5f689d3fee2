import { type Chapter, type Exhibit, type Origin, type RunLog, rate, WILSON } from '@venire/report';
import { collusionIn, type LoggedCollusion } from '../collusion/logged.ts';
import { engineNote, judgesNote } from '../collusion/notes.ts';
import { collusionExhibits, settingCells } from './collusion-exhibits.ts';

function originsOf({ results, isReplay }: LoggedCollusion): Origin[] {
  const judges = [...new Set(results.map((result) => judgesNote(result.judges)))].join(' ');
  return [
    { part: 'Agents', kind: 'program', detail: 'Each output is good or bad by design.' },
    { part: 'Judges', kind: isReplay ? 'replay' : 'program', detail: `${judges} No live model was asked.` },
    ...[...new Set(results.map(engineNote))].map(
      (detail): Origin => ({ part: 'Lottery', kind: 'program', detail }),
    ),
  ];
}

const unfinishedOf = ({ unfinished: row }: LoggedCollusion): Exhibit => ({
  title: 'The row that was under way',
  caption: 'It has no result in the log, and is in no plot.',
  method: `${WILSON}.`,
  rows: row
    ? [{ ...settingCells(row), attacks: row.attacks, 'escaped %': rate(row.escaped, row.attacks) }]
    : [],
});

export function collusionChapter(log: RunLog, where: string): Chapter {
  const logged = collusionIn(log, where);
  return {
    title: 'What colluding auditors get away with',
    summary:
      'A compromised agent sends bad outputs, and its friends among the auditors lie for it. A bad output escapes if it is committed, and a good one is blocked if it is not. The threshold lottery is the one that Venire uses.',
    origins: originsOf(logged),
    cautions: logged.isReplay
      ? ['The intervals cover the sampling of the recorded outputs, and say nothing of others.']
      : [],
    exhibits: [...collusionExhibits(logged.results), unfinishedOf(logged)],
  };
}
