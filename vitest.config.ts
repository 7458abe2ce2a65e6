import { defineConfig } from 'vitest/config';

export const project = (test: object) => ({
  resolve: {
    alias: [
      { find: /^refloat$/, replacement: `${import.meta.dirname}/src/index.ts` },
      { find: /^refloat\/testing$/, replacement: `${import.meta.dirname}/src/testing/index.ts` },
    ],
  },
  test: {
    testTimeout: 30_000,
    hookTimeout: 60_000,
    // Hundreds of child processes run the source, and would each strip its types afresh.
    env: { NODE_COMPILE_CACHE: `${import.meta.dirname}/.cache/compiled` },
    ...test,
  },
});

export default defineConfig({
  test: {
    maxWorkers: 3,
    projects: [
      project({ name: 'across', include: ['test/**/*.test.ts'], exclude: ['test/real/**'] }),
      // Loading the libraries afresh for each of these small files would take longer than their tests.
      project({ name: 'beside', include: ['{src,console}/**/*.test.ts'], isolate: false, unstubEnvs: true }),
    ],
  },
});
