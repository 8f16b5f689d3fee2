import { defineConfig } from 'tsdown';

const LIBRARY = { index: 'packages/library/src/index.ts' };
const TARGET = { platform: 'node', target: 'node20', fixedExtension: false } as const;

const isInner = (id: string): boolean => id.startsWith('@venire/') && !/\/(errors|polyfill)$/.test(id);

export default defineConfig([
  {
    ...TARGET,
    name: 'code',
    entry: {
      venire: 'apps/cli/src/main.ts',
      'ceremony-thread': 'packages/cluster/src/ceremony/thread-entry.ts',
      ...LIBRARY,
    },
    dts: false,
    // A bundled peer starts about three times faster. Only the native module stays outside.
    deps: { alwaysBundle: (id) => id !== 'libsql', neverBundle: ['libsql'], onlyBundle: false },
  },
  {
    ...TARGET,
    name: 'types',
    entry: LIBRARY,
    // The public types are written out and name no inner package, so they need no run of the type checker.
    dts: { oxc: true, emitDtsOnly: true },
    deps: { neverBundle: isInner, onlyBundle: false },
  },
]);
