import { test } from 'vitest';
import { CLI } from '../support/cli.ts';
import { postgresAvailable } from '../support/postgres.ts';
import { runChaos } from './chaos.ts';

// The faults that must outlast a lease take too long here, and are left to `npm run chaos`.

const SLOW = { timeout: 240_000 };
const run = { cli: CLI, seed: 1, events: 2000 };

test.concurrent(
  'killed at random moments, it delivers every acknowledged order exactly once',
  SLOW,
  async ({ expect }) => {
    const plan = { kill: 7, killAll: 2, fullDisk: 1, outage: 1, clockBack: 1 };
    const report = await runChaos({ ...run, store: 'sqlite', plan, canBeVeryLate: false });
    expect(report).toMatchObject({ problems: [], lost: 0, repeated: 0, outsideThePromise: 0 });
    expect(report.delivered).toBeGreaterThan(1500);
  },
);

test.concurrent.skipIf(!postgresAvailable)(
  'on PostgreSQL the promise outlasts restarts and clock jumps too',
  SLOW,
  async ({ expect }) => {
    const plan = { kill: 4, stall: 1, fullDisk: 1, databaseRestart: 1, clockAhead: 1, clockBack: 1 };
    const report = await runChaos({ ...run, store: 'postgres', plan });
    expect(report).toMatchObject({ problems: [], lost: 0, repeated: 0 });
    expect(report.delivered).toBeGreaterThan(1500);
  },
);
