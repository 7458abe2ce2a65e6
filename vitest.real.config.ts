import { defineConfig } from 'vitest/config';
import { project } from './vitest.config.ts';

export default defineConfig(
  project({
    include: ['test/real/**/*.test.ts'],
    testTimeout: 600_000,
    hookTimeout: 1_200_000,
    maxWorkers: 1,
  }),
);
