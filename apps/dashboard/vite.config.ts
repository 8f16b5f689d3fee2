import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';

export default defineConfig({
  root: fileURLToPath(new URL('web', import.meta.url)),
  // Relative, so that the page also works under a proxy's prefix.
  base: './',
  build: {
    outDir: '../../../dist/dashboard',
    emptyOutDir: true,
    reportCompressedSize: false,
    modulePreload: false,
    license: { fileName: 'licenses.md' },
  },
});
