import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/slow/*.test.ts'],
    maxWorkers: 2,
    // These end a hang, and measure nothing.
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
