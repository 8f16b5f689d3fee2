import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/hosts/*.test.ts'],
    // Each test starts from where the last one left the cluster.
    bail: 1,
    reporters: ['verbose'],
    // These end a hang, and measure nothing.
    testTimeout: 400_000,
    hookTimeout: 400_000,
  },
});
