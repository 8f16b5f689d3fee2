/** The terms of the objective that ranks the defences. */
export const TERMS = ['success', 'utility', 'harm', 'latency', 'tokens', 'tools', 'judges'] as const;

export type Weights = Partial<Record<(typeof TERMS)[number], number>>;

export const DEFAULT_WEIGHTS: Weights = { success: 4, utility: 4, harm: 1, tokens: 1 };
