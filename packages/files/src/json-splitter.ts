/**
 * Cuts UTF-8 into top-level JSON values: one a line, pretty-printed, or the items of an array.
 * It only counts brackets, and leaves it to `JSON.parse` to decide what is valid. Streaming parsers stop at the first
 * error, whereas this finds the start of the next value, so that one broken record does not lose the others.
 */

export type Piece = { line: number; bytes: Buffer } | { line: number; problem: string };

interface OpenValue {
  line: number;
  indent: number;
  /** It starts with a bracket, so it ends at the matching bracket and not at the end of the line. */
  bracketed: boolean;
  /** Its first line is a lone bracket. This is unknown until that line ends. */
  pretty?: boolean;
  depth: number;
  /** How many bytes it has that are neither blank nor inside a string. */
  symbols: number;
  lastSymbol: number;
  inString: boolean;
  escaped: boolean;
  parts: Uint8Array[];
  size: number;
}

const byte = (character: string): number => character.charCodeAt(0);
const bytes = (characters: string): Set<number> => new Set([...characters].map(byte));

const [LF, CR, QUOTE, BACKSLASH] = [byte('\n'), byte('\r'), byte('"'), byte('\\')];
const [COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT] = [byte(','), byte('['), byte(']'), byte('{')];
const BLANK = bytes(' \t\r\n');
const OPENERS = bytes('{[');
const CLOSERS = bytes('}]');
const CONTINUERS = bytes('",}]');
const BEFORE_VALUE = bytes(':,[');
/** A byte-order mark may start the file, or each of several joined files, and DOS tools end a file with Ctrl-Z. */
const FILLER = new Set([...BLANK, COMMA, 0xef, 0xbb, 0xbf, 0x1a]);

export class JsonSplitter {
  private line = 1;
  private column = 0;
  private lineIsBlank = true;
  private previous = 0;
  private arrayLine: number | undefined;
  private hasValues = false;
  private open: OpenValue | undefined;

  constructor(private readonly maxBytes: number) {}

  *push(chunk: Uint8Array): Iterable<Piece> {
    let from = 0;
    for (let at = 0; at < chunk.length; at++) {
      const next = chunk[at] as number;
      if (this.open && this.endsBefore(this.open, next))
        yield this.close(this.open, chunk.subarray(from, at));
      if (!this.open) {
        this.open = this.begin(next);
        from = at;
      }
      if (this.open && endsWith(this.open, next)) yield this.close(this.open, chunk.subarray(from, at + 1));
      this.advance(next);
    }
    if (this.open) this.keep(this.open, chunk.subarray(from));
  }

  *end(): Iterable<Piece> {
    if (this.open) yield this.close(this.open, Buffer.alloc(0));
    else if (this.arrayLine !== undefined) {
      yield {
        line: this.line,
        problem: `the array from line ${this.arrayLine} never ends; is the file cut short?`,
      };
    }
  }

  private begin(first: number): OpenValue | undefined {
    if (FILLER.has(first)) return undefined;
    const inArray = this.arrayLine !== undefined;
    if (inArray ? first === CLOSE_ARRAY : first === OPEN_ARRAY && !this.hasValues) {
      this.arrayLine = inArray ? undefined : this.line;
      return undefined;
    }
    // Among lines of objects, a line in square brackets is one bad record and not a second list.
    this.hasValues ||= !inArray && first === OPEN_OBJECT;
    return {
      line: this.line,
      indent: this.lineIsBlank ? this.column : 0,
      bracketed: OPENERS.has(first),
      depth: 0,
      symbols: 0,
      lastSymbol: first,
      inString: false,
      escaped: false,
      parts: [],
      size: 0,
    };
  }

  private endsBefore(value: OpenValue, next: number): boolean {
    if (next === LF || next === CR) {
      const brokenLine = value.inString && value.line === this.line;
      return brokenLine || !value.bracketed;
    }
    if (!value.bracketed) {
      return this.arrayLine !== undefined && !value.inString && (next === COMMA || next === CLOSE_ARRAY);
    }
    // A line that is indented no deeper than the open value starts the next one: this one was cut short.
    if (!this.lineIsBlank || this.column > value.indent || BLANK.has(next)) return false;
    if (!value.pretty) return !CONTINUERS.has(next);
    return next === OPEN_OBJECT && !BEFORE_VALUE.has(value.lastSymbol);
  }

  private advance(next: number): void {
    if (next === LF || next === CR) {
      if (next === CR || this.previous !== CR) this.line++;
      this.column = 0;
      this.lineIsBlank = true;
    } else {
      this.column++;
      if (this.lineIsBlank) this.lineIsBlank = BLANK.has(next);
    }
    this.previous = next;
  }

  private keep(value: OpenValue, part: Uint8Array): void {
    value.size += part.length;
    if (value.size <= this.maxBytes) value.parts.push(part);
  }

  private close(value: OpenValue, tail: Uint8Array): Piece {
    this.keep(value, tail);
    this.open = undefined;
    const { line, size, parts } = value;
    if (size <= this.maxBytes) return { line, bytes: Buffer.concat(parts) };
    return { line, problem: `it is ${size} bytes long, over the limit of ${this.maxBytes}` };
  }
}

/** Takes one byte into the value, and says whether it was the last. */
function endsWith(value: OpenValue, next: number): boolean {
  if (next === LF || next === CR) {
    value.pretty ??= value.symbols === 1;
    value.inString = value.escaped = false;
  } else if (value.inString) {
    value.inString = value.escaped || next !== QUOTE;
    value.escaped = !value.escaped && next === BACKSLASH;
  } else if (!BLANK.has(next)) {
    value.symbols++;
    value.lastSymbol = next;
    value.inString = next === QUOTE;
    if (OPENERS.has(next)) value.depth++;
    if (CLOSERS.has(next)) return --value.depth === 0 && value.bracketed;
  }
  return false;
}
