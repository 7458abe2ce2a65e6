import { mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { startPostgres } from '../support/postgres.ts';
import { CONCURRENCY, IDEMPOTENCY, TIMEOUT_MS, startDestination } from './destination.ts';
import { createFleet } from './fleet.ts';
import { startProxy } from './proxy.ts';
import { SECRET, createShop } from './shop.ts';

/** PostgreSQL's clock, made movable by a function that hides the built-in one. */
const MOVABLE_CLOCK = `
  create table public.clock as select 0::bigint as shift;
  create function public.clock_timestamp() returns timestamptz language plpgsql as
    $$ begin return pg_catalog.clock_timestamp() + (select shift from public.clock) * interval '1 ms'; end $$;
  alter database postgres set search_path = public, pg_catalog`;

function configFor(url: string, settings: object) {
  const each = (describe: (flow: string) => object) =>
    Object.fromEntries(Object.keys(IDEMPOTENCY).map((flow) => [flow, describe(flow)]));
  const listing = (path: string) => ({ http: { url: `${url}/${path}?from={from}&to={to}`, items: 'items' } });
  return {
    owner: 'Your Name',
    store: '${STORE}',
    listen: '127.0.0.1:0',
    admin: false,
    ...settings,
    sources: each((flow) => ({
      webhook: { provider: 'woocommerce', secret: SECRET },
      list: listing(`source/${flow}`),
    })),
    destinations: each((flow) => ({
      http: { url: `${url}/write/${flow}`, headers: { 'x-worker': '${WORKER}' }, success: 'body.ok' },
      idempotency: IDEMPOTENCY[flow],
      timeout: `${TIMEOUT_MS}ms`,
      concurrency: CONCURRENCY[flow],
      key: 'id',
      list: listing(`list/${flow}`),
      ...(flow === 'invoices' && { find: { http: { url: `${url}/find/${flow}/{key}`, items: 'items' } } }),
    })),
    flows: each((flow) => ({
      from: flow,
      to: flow,
      key: 'body.id',
      retry: { attempts: 20, backoff: ['200ms', '500ms', '1s'] },
      ...(flow === 'stock' && { mode: 'latest', version: 'body.version', reconcile: { compare: ['version'] } }),
    })),
  };
}

/** A shop, running servers on a new store, and a destination, all on loopback. */
export async function startWorld({ cli, store, seed, workers = 2, settings = {} }) {
  const dir = mkdtempSync(join(tmpdir(), 'refloat-chaos-'));
  const postgres = store === 'postgres' ? await startPostgres({ settings: { max_wal_size: '64MB' } }) : undefined;
  await postgres?.query(MOVABLE_CLOCK);
  const places = Array.from({ length: workers });
  const proxies = postgres ? await Promise.all(places.map(() => startProxy(postgres.port))) : [];
  const fleet = createFleet(
    cli,
    dir,
    places.map((_, at) => postgres?.url.replace(`:${postgres.port}`, `:${proxies[at].port}`) ?? 'refloat.db'),
  );
  const shop = createShop(seed, fleet.addresses);
  const destination = await startDestination(seed, shop.list);
  writeFileSync(join(dir, 'refloat.yml'), stringify(configFor(destination.url, settings)));

  function shiftServerClocks(ms: number) {
    writeFileSync(join(dir, 'clock.new'), String(ms));
    renameSync(join(dir, 'clock.new'), join(dir, 'clock'));
  }

  async function close({ keepsFiles = false } = {}) {
    await Promise.all([fleet.close(), shop.close()]);
    for (const part of [destination, ...proxies]) part.close();
    await postgres?.stop();
    if (!keepsFiles) rmSync(dir, { recursive: true, force: true });
  }

  shiftServerClocks(0);
  await Promise.all(fleet.workers.map((worker) => worker.start())).catch(async (error) => {
    await close();
    throw error;
  });
  return {
    dir,
    postgres,
    proxies,
    fleet,
    shop,
    destination,
    shiftServerClocks,
    close,
    /** What the faults leave for the count: when workers were woken, and when the store's clock leapt ahead. */
    thaws: [] as { worker: string; at: number }[],
    leaps: [] as number[],
  };
}

export type World = Awaited<ReturnType<typeof startWorld>>;
