import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/model/*.test.ts'],
    globalSetup: ['test/model/serve.ts'],
    testTimeout: 3_600_000,
    disableConsoleIntercept: true,
  },
});
