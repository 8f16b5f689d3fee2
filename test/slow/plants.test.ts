import { PLANTS, simulate } from '@venire/sim';
import { expect, test } from 'vitest';

test.each(Object.entries(PLANTS))(
  'the planted bug %s is caught within 200 seeds',
  async (plant, { breaks }) => {
    const caught = ({ violations }) => violations.some(({ guarantee }) => guarantee === breaks);
    const report = await simulate({ seeds: plant === 'small-quorum' ? 20 : 200, plant, until: caught });
    expect(caught(report)).toBe(true);

    // The seed alone replays the failure, and the bug leaves with its run.
    const failing = { seeds: 1, from: report.seeds };
    const replayed = await simulate({ ...failing, plant });
    expect(replayed.violations).toEqual(report.violations.filter(({ seed }) => seed === failing.from));
    expect((await simulate(failing)).violations).toEqual([]);
  },
);
