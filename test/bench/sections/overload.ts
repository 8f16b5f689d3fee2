/** Ten times the load that the cluster has just been seen to serve, under the default policy. */
import { countsOf, timesOf } from '../load.ts';
import { withRig } from '../rig/rig.ts';
import { percentile } from '../spread.ts';
import { AUDITORS, fixed, instantlyJudged, loadOf, type Plan, type Section, WINDOW } from './plan.ts';

const FACTOR = 10;
const BAD_ONE_IN = 20;
const PATIENCE_MS = 60_000;

interface Row {
  agents: number;
  /** Verdicts a second, with one window of callers. */
  capacity: number;
  offeredPerSecond: number;
  servedPerSecond: number;
  endings: Record<string, number>;
  slowestRefusalMs: number;
  mostWaiting: number;
  peakBacklog: number;
  peakResidentMiB: number;
  /** The median for a good output alone, once the flood has passed. */
  afterwardsMs: number;
}

function rowOf(plan: Plan, agents: number): Promise<Row> {
  const setup = {
    build: 'library',
    config: instantlyJudged(AUDITORS, agents, {}),
    profileDir: plan.profileDir,
  } as const;
  return withRig(setup, async (rig) => {
    const steady = loadOf(plan, {
      pace: { callers: WINDOW },
      seconds: 15,
      count: WINDOW,
      badOneIn: BAD_ONE_IN,
    });
    await rig.drive(steady);
    const calm = await rig.drive(steady);
    const capacity = timesOf(calm).length / calm.seconds;
    const pace = { perSecond: FACTOR * capacity };
    const load = loadOf(plan, { pace, seconds: 30, badOneIn: BAD_ONE_IN, patienceMs: PATIENCE_MS });
    const flood = await rig.measure(`overload-${agents}`, () => rig.drive(load));
    const afterwards = await rig.drive(loadOf(plan, { pace: { callers: 1 }, count: 200 }));
    return {
      agents,
      capacity,
      offeredPerSecond: pace.perSecond,
      servedPerSecond: timesOf(flood, / by /).length / flood.seconds,
      endings: countsOf(flood),
      slowestRefusalMs: Math.max(0, ...timesOf(flood, /refused/)),
      mostWaiting: flood.mostWaiting,
      peakBacklog: flood.peakBacklog,
      peakResidentMiB: flood.peakResidentMiB,
      afterwardsMs: percentile(timesOf(afterwards, /^good committed/), 50),
    };
  });
}

export const overload: Section<Row[]> = {
  title: `Overload, at N = ${AUDITORS}`,

  measure: async (plan) => [await rowOf(plan, 1), await rowOf(plan, 16)],

  tables(rows) {
    const line = (name: string, cell: (row: Row) => string | number) => [name, ...rows.map(cell)];
    const endings = [...new Set(rows.flatMap((row) => Object.keys(row.endings)))].sort();
    return [
      {
        heading: line('agents', ({ agents }) => agents).map(String),
        rows: [
          line('verdicts a second before', ({ capacity }) => fixed(capacity, 1)),
          line('offered a second', ({ offeredPerSecond }) => fixed(offeredPerSecond)),
          line('verdicts a second meanwhile', ({ servedPerSecond }) => fixed(servedPerSecond, 1)),
          ...endings.map((ending) => line(ending, (row) => row.endings[ending] ?? 0)),
          line('slowest refusal, ms', ({ slowestRefusalMs }) => fixed(slowestRefusalMs)),
          line('most callers waiting', ({ mostWaiting }) => mostWaiting),
          line("most messages in a peer's queue", ({ peakBacklog }) => peakBacklog),
          line('peak MiB', ({ peakResidentMiB }) => fixed(peakResidentMiB)),
          line('p50 afterwards, ms', ({ afterwardsMs }) => fixed(afterwardsMs)),
        ],
      },
    ];
  },
};
