import { defineConfig } from 'vitest/config';
import quick, { project } from './vitest.config.js';

export default defineConfig(
  project({
    include: ['test/real/**/*.test.ts'],
    globalSetup: quick.test.globalSetup,
    testTimeout: 600_000,
    hookTimeout: 1_200_000,
    maxWorkers: 1,
  }),
);
