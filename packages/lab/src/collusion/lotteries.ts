/** Names only, so that the command line can list them without loading what runs them. */

export const WEAK_LOTTERIES = ['signature-hash', 'public-hash', 'private-vrf'] as const;

/** `threshold` is ours. `single` and `committee` draw nobody, and are there to compare with. */
export const LOTTERIES = ['threshold', ...WEAK_LOTTERIES, 'single', 'committee'] as const;

export type WeakLotteryName = (typeof WEAK_LOTTERIES)[number];
export type Lottery = (typeof LOTTERIES)[number];

export const isWeak = (lottery: Lottery): lottery is WeakLotteryName =>
  WEAK_LOTTERIES.some((name) => name === lottery);
