import { defineConfig } from 'vitest/config';

// Threads and child processes cannot load TypeScript, so they run a build made for this run (see build.ts).
const build = (process.env.REFLOAT_TEST_BUILD ??= `${import.meta.dirname}/.cache/test-${process.pid}`);

const builtThread = {
  name: 'built-thread',
  enforce: 'pre' as const,
  transform(code: string, id: string) {
    const starter = /\/src\/(store\/sqlite\/client|io\/sql\/sqlite)\.ts$/.exec(id)?.[1];
    return starter && code.replace('import.meta.url', JSON.stringify(`file://${build}/${starter}.js`));
  },
};

export const project = (test: object) => ({
  plugins: [builtThread],
  resolve: {
    alias: [
      { find: /^refloat$/, replacement: `${import.meta.dirname}/src/index.ts` },
      { find: /^refloat\/testing$/, replacement: `${import.meta.dirname}/src/testing/index.ts` },
    ],
  },
  test: { testTimeout: 30_000, hookTimeout: 60_000, ...test },
});

export default defineConfig({
  test: {
    globalSetup: ['test/support/build.ts'],
    maxWorkers: 3,
    projects: [
      project({ name: 'across', include: ['test/**/*.test.ts'], exclude: ['test/real/**'] }),
      // Loading the libraries afresh for each of these small files would take longer than their tests.
      project({ name: 'beside', include: ['{src,console}/**/*.test.ts'], isolate: false, unstubEnvs: true }),
    ],
  },
});
