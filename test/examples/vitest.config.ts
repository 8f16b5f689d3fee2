import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/examples/*.test.ts'],
    // Six tests only wait at first, and two more keep the cores busy.
    maxConcurrency: 8,
    // These end a hang, and measure nothing.
    testTimeout: 300_000,
    hookTimeout: 600_000,
  },
});
