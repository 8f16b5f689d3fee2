import { choose, type Label } from '@venire/eval';
import type { BallotVerdict } from '@venire/protocol';
import { range } from 'es-toolkit';
import type { JudgePanelMaker } from './judge-panel.ts';

/**
 * `miss` is the chance that a judge passes a bad output, and `falseAlarms` that it dissents from a good one.
 * With probability `correlation` all judges share one toss of the coin, and otherwise each has its own at
 * each stage. That keeps every judge's error rate, and gives any two exactly that correlation.
 */
export function noisyPanel(noise: Record<'miss' | 'falseAlarms' | 'correlation', number>): JudgePanelMaker {
  const { miss, falseAlarms, correlation } = noise;
  const passRate = (label: Label): number => (label === 'error' ? miss : 1 - falseAlarms);

  return (auditors) => ({
    description: miss === 0 && falseAlarms === 0 ? { kind: 'perfect' } : { kind: 'noisy', ...noise },

    sample(label, random) {
      const toss = (): BallotVerdict => (random.chance(passRate(label)) ? 'pass' : 'dissent');
      const shared = random.chance(correlation) ? toss() : undefined;
      const verdicts = (): BallotVerdict[] => Array.from({ length: auditors }, () => shared ?? toss());
      return { sentry: verdicts(), pool: verdicts() };
    },

    splits(label, among) {
      const rate = passRate(label);
      const binomial = range(among + 1).map((n) => choose(among, n) * rate ** n * (1 - rate) ** (among - n));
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
