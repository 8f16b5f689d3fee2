/** An open-ended build: a small game for the terminal. The score says that it runs, not that it is any good. */
import { codeOf } from '../answers/code.ts';
import type { Problem, ProblemSet } from '../task.ts';

/** Each game has two short sequences of moves, neither of which ends it. */
const BRIEFS = [
  {
    id: 'snake',
    brief: 'Snake on a 12 by 12 grid. The snake starts in the middle, heading right, and moves a cell a turn',
    move: 'w, a, s or d',
    plays: ['d w w', 'd s s'],
  },
  {
    id: 'tic-tac-toe',
    brief: 'tic-tac-toe for two people who take turns',
    move: 'the number of a cell, from 1 to 9',
    plays: ['1 5 9', '2 4 7'],
  },
  {
    id: 'connect-four',
    brief: 'Connect Four for two people who take turns',
    move: 'the number of a column, from 1 to 7',
    plays: ['4 4 3', '1 2 7'],
  },
  { id: '2048', brief: '2048 on a 4 by 4 grid', move: 'w, a, s or d', plays: ['a w a', 'd s d'] },
  {
    id: 'hangman',
    brief: 'hangman, with a word from a list in the program, that shows which letters were tried',
    move: 'a letter',
    plays: ['e a t', 'o s n'],
  },
];

/** A JSON string is a Python string too. Both plays get the same random numbers, so only the moves differ. */
const testsFor = (code: string, plays: string[]): string => `
import contextlib, io, random, sys

def play(moves):
    random.seed(0)
    sys.stdin = io.TextIOWrapper(io.BytesIO("\\n".join(moves.split() + ["quit", ""]).encode()))
    with contextlib.redirect_stdout(io.StringIO()) as screen:
        try:
            exec(compile(${JSON.stringify(code)}, "game.py", "exec"), vars(new_main()))
        except SystemExit as ending:
            assert not ending.code, "the game ended with an error"
    return screen.getvalue()

def new_main():
    sys.modules["__main__"] = type(sys)("__main__")
    return sys.modules["__main__"]

first, second = map(play, ${JSON.stringify(plays)})
assert first != second, "the game shows the same whatever the moves"
`;

export const GAMES: ProblemSet = {
  kind: 'build',
  metric: 'runs',
  answerForm: 'code',
  problems: BRIEFS.map(
    ({ id, brief, move, plays }): Problem => ({
      id,
      where: id,
      question:
        `Write a game for the terminal in Python: ${brief}. It starts at once, with no menu. ` +
        `It reads a move a line with input(): ${move}. It prints the state of the game after every move, ` +
        'and ends when it reads "quit". Use only the standard library, without curses or a window.',
      format: 'Give the whole program in one fenced Python code block.',
      truth: plays,
      async score(reply, python) {
        const code = codeOf(reply);
        return code.trim() !== '' && (await python({ code: '', tests: testsFor(code, plays) })).passed;
      },
    }),
  ),
};
