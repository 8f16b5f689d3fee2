import { defineConfig } from 'tsdown';

export default defineConfig({
  entry: { venire: 'apps/cli/src/main.ts' },
  platform: 'node',
  target: 'node20',
  fixedExtension: false,
  dts: false,
  // A bundled peer starts about three times faster. Only the native module stays outside.
  deps: { alwaysBundle: (id) => id !== 'libsql', neverBundle: ['libsql'], onlyBundle: false },
});
