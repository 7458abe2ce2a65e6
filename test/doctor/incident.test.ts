import { expect, onTestFinished, test } from 'vitest';
import { CHANNELS } from '../../examples/stuck-queues/flows.mjs';
import { rebuildIncident } from '../../examples/stuck-queues/incident.mjs';
import { CLI } from '../support/cli.ts';
import { mariadbAvailable, startMariadb } from '../support/mariadb.ts';

test.skipIf(!mariadbAvailable)(
  'the stuck-queues example is diagnosed and cured on MariaDB',
  { timeout: 90_000 },
  async () => {
    const server = await startMariadb();
    onTestFinished(() => server.stop());
    const databaseUrl = await server.createDatabase();
    const { before, view, rewrite, equivalence, after } = await rebuildIncident({
      databaseUrl,
      cli: CLI,
      slowViewMs: 45,
      stopsEarly: true,
    });

    expect(before.findings.map(({ code, flow }) => [code, flow])).toEqual(
      CHANNELS.map((flow) => ['blocked-on-io', flow]),
    );
    expect(before.findings[0].evidence).toMatch(/\d+% in "product_item_view"/);
    expect(before.findings[0].evidence).toMatch(/\d+% in 127\.0\.0\.1:\d+ \(HTTP\)/);
    expect(before.findings[0].advice).toContain('More workers will not cure');

    expect(view.problems.map(({ code }) => code)).toContain('filter-not-pushed');
    expect(rewrite.problems.filter(({ code }) => code !== 'slow')).toEqual([]);
    expect(equivalence.equivalent).toBe(true);

    expect(after.findings).toEqual([]);
    expect(after.published.size).toBe(after.jobs);
    expect(after.priceRequests).toBeLessThan(after.jobs / 20);
    expect(before.published.size).toBeGreaterThan(0);
    for (const [key, product] of before.published) expect(after.published.get(key)).toEqual(product);
  },
);
