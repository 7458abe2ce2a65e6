import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import mysql from 'mysql2/promise';
import { createRefloat } from 'refloat';
import { CHANNELS, after, before } from './flows.mjs';
import { SCOPED_QUERY, SLOW_QUERY, createCatalogue, startPriceService } from './shop.mjs';

const DIAGNOSE = { afterMs: 5000, everyMs: 500 };

function audit({ cli, databaseUrl }, ...args) {
  const flags = ['--keys', 'SELECT id FROM incident_items', '--samples', '5', '--json'];
  const env = { ...process.env, DATABASE_URL: databaseUrl };
  return new Promise((resolve, reject) => {
    execFile(process.execPath, [cli, 'audit', ...args, ...flags], { env }, (error, stdout) =>
      error && error.code !== 1 ? reject(error) : resolve(JSON.parse(stdout)),
    );
  });
}

/** Queues every product for every channel in a new store, and times the draining from the start of the worker. */
async function drain(configure, { ids, prices, stopsEarly, ...world }) {
  const dir = mkdtempSync(join(tmpdir(), 'refloat-incident-'));
  const published = new Map();
  const publish = (channel, product) => void published.set(`${channel}/${product.id}`, product);
  const options = configure({ ...world, pricesUrl: prices.url, publish });
  const app = await createRefloat({ store: join(dir, 'refloat.db'), log: 'error', ...options });
  try {
    const products = ids.map((id) => ({ id }));
    for (const channel of CHANNELS) await app.addMany(channel, products);
    const jobs = CHANNELS.length * ids.length;
    const startedAt = performance.now();
    const requestsBefore = prices.requests;
    await app.start();
    let findings;
    let diagnoseAt = startedAt + DIAGNOSE.afterMs;
    const isDiagnosed = () => findings?.length >= CHANNELS.length;
    while (published.size < jobs && !(isDiagnosed() && stopsEarly)) {
      await delay(10);
      if (isDiagnosed() || performance.now() < diagnoseAt) continue;
      findings = await app.doctor.examine();
      diagnoseAt = performance.now() + DIAGNOSE.everyMs;
    }
    const ms = performance.now() - startedAt;
    const priceRequests = prices.requests - requestsBefore;
    return {
      jobs,
      ms,
      priceRequests,
      published: new Map(published),
      findings: findings ?? (await app.doctor.examine()),
    };
  } finally {
    await app.stop();
    rmSync(dir, { recursive: true });
  }
}

/** With `stopsEarly`, the slow run ends once the doctor has a finding for each channel. */
export async function rebuildIncident({ databaseUrl, cli, slowViewMs, stopsEarly = false }) {
  const database = await mysql.createConnection(databaseUrl);
  const catalogue = await createCatalogue(database, slowViewMs);
  const prices = await startPriceService(catalogue.ids);
  const world = { database, databaseUrl, cli, prices, ids: catalogue.ids };
  try {
    return {
      before: await drain(before, { ...world, stopsEarly }),
      view: await audit(world, 'query', SLOW_QUERY),
      rewrite: await audit(world, 'query', SCOPED_QUERY),
      equivalence: await audit(world, 'equivalence', 'product_item_view', SCOPED_QUERY, '--by', 'id'),
      after: await drain(after, world),
    };
  } finally {
    prices.close();
    await catalogue.drop();
    await database.end();
  }
}
