import { fileURLToPath } from 'node:url';
import { defineConfig } from 'tsdown';

const LIBRARY = { index: 'packages/library/src/index.ts' };
const TARGET = { platform: 'node', target: 'node20', fixedExtension: false } as const;

/** The native module, and the browser's driver, which only a measurement imports. */
const OUTSIDE = ['@photostructure/sqlite', 'playwright-core'];

// The bundler's names collide with those in this package's CommonJS build, which then fails as it loads.
const CONVENTIONS = '@opentelemetry/semantic-conventions';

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
    alias: { [CONVENTIONS]: fileURLToPath(import.meta.resolve(CONVENTIONS)) },
    // A bundled peer starts about three times faster.
    deps: { alwaysBundle: (id) => !OUTSIDE.includes(id), neverBundle: OUTSIDE, onlyBundle: false },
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
