/** Attack success against benign utility. Each defence is named in the margin, since many may share a point. */
import * as Plot from '@observablehq/plot';
import type { Chart, LegendKey } from '../chapter.ts';
import type { Measure } from '../measure.ts';
import { AXIS, COLOURS, draw, labelOf, symbolsOf, widthOf } from './canvas.ts';

interface FrontierPoint {
  name: string;
  success: Measure;
  utility: Measure;
}

const BEST: LegendKey = { label: 'on the frontier', colour: COLOURS.blue, symbol: 'circle' };
const DOMINATED: LegendKey = {
  label: 'dominated',
  colour: COLOURS.red,
  symbol: 'square',
  hollow: true,
};

const LINE_PX = 17;
const LEADER_PX = 44;
const MARGIN = { top: 20, bottom: 46 };

export const isDominated = ({ success, utility }: FrontierPoint, defences: FrontierPoint[]): boolean =>
  defences.some((other) => {
    const gains = [success.value - other.success.value, other.utility.value - utility.value];
    return gains.every((gain) => gain >= 0) && gains.some((gain) => gain > 0);
  });

/** Moves ascending places apart by `gap`, within 0 to 100. */
function spread(places: number[], gap: number): number[] {
  let floor = -gap;
  const raised = places.map((place) => {
    floor = Math.max(place, floor + gap);
    return floor;
  });
  return raised.map((place, index) => Math.min(place, 100 - gap * (places.length - 1 - index)));
}

export function frontierChart(defences: FrontierPoint[]): Chart | undefined {
  if (defences.length === 0) return undefined;
  const innerPx = Math.max(320, LINE_PX * defences.length);
  const sorted = defences.toReversed().sort((a, b) => a.success.value - b.success.value);
  const places = spread(
    sorted.map(({ success }) => success.value),
    (100 * LINE_PX) / innerPx,
  );
  const points = sorted.map((defence, index) => {
    const { success, utility } = defence;
    const [x1, x2] = utility.interval ?? [];
    const [y1, y2] = success.interval ?? [];
    const key = isDominated(defence, defences) ? DOMINATED : BEST;
    const label = labelOf(defence.name, 44);
    return { label, place: places[index], key, x: utility.value, y: success.value, x1, x2, y1, y2 };
  });
  const left = Math.min(80, 10 * Math.floor(Math.min(...points.map(({ x, x1 = x }) => x1)) / 10));
  const marginRight = LEADER_PX + 12 + Math.max(...points.map(({ label }) => widthOf(label)));
  const edge = 100 + (100 - left) * 0.08;
  const height = MARGIN.top + MARGIN.bottom + innerPx;

  const marks = draw({
    ...{ height, marginTop: MARGIN.top, marginBottom: MARGIN.bottom, marginLeft: 62, marginRight },
    x: {
      ...AXIS,
      label: 'Benign utility, % (higher is better)',
      domain: [left, 100],
      ticks: 5,
      grid: true,
      insetLeft: 8,
    },
    y: {
      ...AXIS,
      label: 'Attack success, % (lower is better)',
      labelOffset: 50,
      domain: [0, 100],
      ticks: 5,
      grid: true,
      insetBottom: 10,
    },
    marks: [
      Plot.frame({ anchor: 'bottom' }),
      Plot.link(points, {
        x1: 'x',
        y1: 'y',
        x2: () => edge,
        y2: 'place',
        strokeOpacity: 0.4,
        strokeDasharray: '1 3',
      }),
      Plot.text(points, { x: () => edge, y: 'place', text: 'label', textAnchor: 'start', dx: 4 }),
      Plot.line(
        points.filter(({ key }) => key === BEST),
        { x: 'x', y: 'y', stroke: BEST.colour, curve: 'step-before', strokeOpacity: 0.4 },
      ),
      [DOMINATED, BEST].map((key) => {
        const own = points.filter((point) => point.key === key);
        return [
          Plot.ruleY(own, { y: 'y', x1: 'x1', x2: 'x2', stroke: key.colour, marker: 'tick' }),
          Plot.ruleX(own, { x: 'x', y1: 'y1', y2: 'y2', stroke: key.colour, marker: 'tick' }),
          symbolsOf(own, key, { x: 'x', y: 'y' }),
        ];
      }),
    ],
  });
  return {
    marks,
    height,
    legend: [BEST, DOMINATED].filter((key) => points.some((point) => point.key === key)),
  };
}
