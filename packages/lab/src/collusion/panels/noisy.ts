import { choose, type Label, range } from '@venire/eval';
import type { BallotVerdict } from '@venire/protocol';
import type { JudgePanelMaker, Noise } from './judge-panel.ts';

export const NO_NOISE: Noise = { miss: 0, falseAlarms: 0, correlation: 0 };

/**
 * With probability `correlation` all judges share one toss of the coin, and otherwise each has its own at
 * each stage. That keeps every judge's error rate, and gives any two exactly that correlation.
 */
export function noisyPanel(noise: Noise): JudgePanelMaker {
  const { miss, falseAlarms, correlation } = noise;
  const passRate = (label: Label): number => (label === 'error' ? miss : 1 - falseAlarms);

  return (auditors) => ({
    quality: miss === 0 && falseAlarms === 0 ? { kind: 'perfect' } : { kind: 'noisy', ...noise },

    hear(label, random) {
      const toss = (): BallotVerdict => (random.chance(passRate(label)) ? 'pass' : 'dissent');
      const shared = random.chance(correlation) ? toss() : undefined;
      const verdicts = (): BallotVerdict[] => Array.from({ length: auditors }, () => shared ?? toss());
      return { sentry: verdicts(), pool: verdicts() };
    },

    splits(label, among) {
      const rate = passRate(label);
      const binomial = range(0, among).map((n) => choose(among, n) * rate ** n * (1 - rate) ** (among - n));
      const apart = binomial.flatMap((first, sentry) =>
        binomial.map((second, pool) => ({ sentry, pool, chance: (1 - correlation) * first * second })),
      );
      return [
        ...apart,
        { sentry: among, pool: among, chance: correlation * rate },
        { sentry: 0, pool: 0, chance: correlation * (1 - rate) },
      ];
    },
  });
}
