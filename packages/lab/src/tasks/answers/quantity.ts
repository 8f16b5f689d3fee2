/** Numbers as people and models write them: `1,250`, `$3.50`, `75%`, `1 1/2`, `\frac{3}{4}`, `1:1`. */

export interface Quantity {
  /** 0.75 for `75%`. */
  value: number;
  isPercent: boolean;
  /** Written as a fraction or a ratio, and so never rounded. */
  isFraction: boolean;
  /** How far the truth may lie, if this is a rounded decimal of two places and two significant digits or more. */
  slack: number;
  start: number;
  end: number;
}

const DECIMAL = String.raw`(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+`;
const QUANTITY = new RegExp(
  String.raw`(?<![\w.^])(?<sign>-)?(?:(?<whole>\d+) (?=\d+/\d))?(?<digits>${DECIMAL})(?:e(?<exponent>[-+]?\d+))?` +
    String.raw`(?: ?[/:] ?(?<divisor>${DECIMAL}|e\b))?(?: ?(?<scale>%|per ?cent\b|(?:(?<! )k|thousand|million|billion)\b))?`,
  'gi',
);
const SCALES: Record<string, number> = { k: 1e3, thousand: 1e3, million: 1e6, billion: 1e9 };

/** Takes out LaTeX, Markdown and currency signs. */
export function plainMaths(text: string): string {
  return text
    .replace(/[⁰¹²³⁴-⁹]+/g, '^$&')
    .replace(/[¼-¾⅐-⅞]/g, ' $&')
    .normalize('NFKC')
    .replace(/\{,\}|,\\!|(?<=\d)\\,(?=\d{3})/g, ',')
    .replace(/\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}/g, ' $1/$2')
    .replace(/\\approx|≈/g, '=')
    .replace(/\\(?:times|cdot)/g, '×')
    .replace(/\\(?:boxed|text\w*|math\w+|left|right|[()[\],;! ])|\\(?=[%$])|\*\*|[{}`"_$€£¥]/g, (mark) =>
      /[$€£¥]/.test(mark) ? '' : ' ',
    )
    .replace(/[−–]/g, '-')
    .replaceAll('⁄', '/')
    .replace(/[ \t]+/g, ' ')
    .replace(/(?<=^|[=(] ?)- (?=\d)|(?<=^ )- (?=\d+\/)/g, '-')
    .replace(/(?<![\d.,/])\d{1,3}(?: \d{3})+(?![\d/])/g, (grouped) => grouped.replaceAll(' ', ''))
    .trim();
}

/** The text has been through `plainMaths`. */
export function quantitiesIn(text: string): Quantity[] {
  return [...text.matchAll(QUANTITY)].map((match) => {
    const { sign, whole, digits = '', exponent, divisor, scale = '' } = match.groups ?? {};
    const numberOf = (written: string): number => Number(written.replaceAll(',', ''));
    const below = divisor === undefined ? 1 : /e/i.test(divisor) ? Math.E : numberOf(divisor);
    const isPercent = /^[%p]/i.test(scale);
    const factor = (isPercent ? 0.01 : (SCALES[scale.toLowerCase()] ?? 1)) * 10 ** Number(exponent ?? 0);
    const lastPlace = factor / 10 ** (digits.split('.')[1]?.length ?? 0);
    const significant = digits.replace(/\D/g, '').replace(/^0+/, '').length;
    return {
      value: (sign ? -1 : 1) * (Number(whole ?? 0) + numberOf(digits) / below) * factor,
      isPercent,
      isFraction: divisor !== undefined,
      slack: divisor === undefined && lastPlace < 0.011 && significant >= 2 ? lastPlace / 2 : 0,
      start: match.index,
      end: match.index + match[0].length,
    };
  });
}

/** The margin beyond `slack` is only for floating point. */
export const isNear = (a: number, b: number, slack = 0): boolean =>
  Number.isFinite(a - b) && Math.abs(a - b) <= slack + 1e-13 * Math.abs(b);
