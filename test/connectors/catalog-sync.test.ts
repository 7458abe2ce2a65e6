import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createRefloat } from '../../src/index.ts';
import { pollStateOf } from '../../src/recovery/poll.ts';
import { EXAMPLE, fakeChannels } from '../fakes/catalog-sync.ts';
import { testApp } from '../support/app.ts';
import { eventually } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';
import { mariadbAvailable, startMariadb } from '../support/mariadb.ts';
import { scratchDir } from '../support/scratch.ts';

const CHANNELS = ['woocommerce', 'medusa', 'algolia', 'tiendanaranja', 'contimarket', 'umarket'];
const PRICES = { 'TERMO-1': 185_000, 'GUAMPA-1': 60_000, '007': 320_000 };
const everywhere = (value) => Object.fromEntries(CHANNELS.map((name) => [name, value]));

/** Moves the clock until `check` passes. Polls and look-ups use real sockets, which the clock does not wait for. */
const until = (app, check) => eventually(async () => (await app.advance('1s'), check()));

async function postToMedusa(shop, path: string, body: object) {
  const request = { method: 'POST', headers: { authorization: 'Basic sk_test' }, body: JSON.stringify(body) };
  return (await fetch(shop.options.destinations.medusa.medusa.url + path, request)).json();
}

describe.runIf(mariadbAvailable)('examples/catalog-sync', () => {
  let mariadb;
  beforeAll(async () => void (mariadb = await startMariadb()));
  afterAll(() => mariadb?.stop());

  async function openShop() {
    const url = await mariadb.createDatabase();
    await mariadb.query(readFileSync(join(EXAMPLE, 'catalog.sql'), 'utf8'), url);
    const baseDir = scratchDir();
    return { ...(await fakeChannels(serveHttp, baseDir, url)), baseDir, sql: (text) => mariadb.query(text, url) };
  }

  /** Under a clock that the test moves, which MariaDB's own does not follow. */
  async function start(shop) {
    const app = await testApp(shop.options, { baseDir: shop.baseDir, now: new Date(), patienceMs: 20_000 });
    const update = (change, where = 'TRUE') =>
      shop.sql(
        `UPDATE products SET ${change}, updated_at = FROM_UNIXTIME(${app.clock.now() / 1000 + 1}) WHERE ${where}`,
      );
    async function letters() {
      const pages = await Promise.all(CHANNELS.map((name) => app.jobs({ flow: `to-${name}`, state: 'dead' })));
      return pages
        .flatMap(({ items }) => items)
        .map(({ flow, key, reason }) => [flow, key, reason])
        .sort();
    }
    const lastPoll = async () => (await pollStateOf(app.engine, app.engine.sources.get('catalog')))?.cursor ?? 0;
    /** Runs until a poll has read the catalogue as it is now, and TiendaNaranja's queue has been asked. */
    async function sync() {
      const since = app.clock.now();
      await app.advance('25s');
      await until(app, async () => expect(await lastPoll()).toBeGreaterThan(since));
      await app.advance('31s');
    }
    await eventually(async () => expect((await app.drain(), await lastPoll())).toBeGreaterThan(0));
    await app.advance('31s');
    return { app, update, letters, sync };
  }

  test('the catalogue reaches six channels, changes follow, and what is unchanged is not sent', async () => {
    const shop = await openShop();
    const { update, letters, sync } = await start(shop);
    expect(await shop.prices()).toEqual(everywhere(PRICES));
    expect(shop.algolia.records().find(({ sku }) => sku === 'GUAMPA-1')).toMatchObject({
      salePrice: 49_000,
      brand: 'Acme',
    });

    await update('price = 300000.50', "sku = '007'");
    await sync();
    expect(await shop.prices()).toEqual(everywhere({ ...PRICES, '007': 300_000.5 }));

    const before = { ...shop.requests };
    await update('stock = stock');
    await sync();
    expect([shop.requests, await letters(), shop.tiendanaranja.creates]).toEqual([before, [], 3]);
  });

  test("a refused product is one dead letter on that channel, in the channel's words", async () => {
    const shop = await openShop();
    shop.contimarket.refused.set('007', 'Falta la marca');
    shop.tiendanaranja.refused.set('SHOP-TERMO-1', 'Categoría inválida');
    const taken = {
      title: 'Other',
      handle: 'guampa-de-palo-santo-guampa-1',
      options: [],
      variants: [{ sku: 'OLD', prices: [{ amount: 1 }] }],
    };
    await postToMedusa(shop, '/admin/products/batch', { create: [taken] });
    const { letters } = await start(shop);

    expect(await letters()).toEqual([
      ['to-contimarket', '007', 'Contimarket: Falta la marca'],
      ['to-medusa', 'GUAMPA-1', expect.stringContaining('guampa-de-palo-santo-guampa-1, already exists.')],
      ['to-tiendanaranja', 'TERMO-1', 'TiendaNaranja: Categoría inválida'],
    ]);
    expect(await shop.prices()).toEqual({
      ...everywhere(PRICES),
      contimarket: { ...PRICES, '007': undefined },
      medusa: { ...PRICES, 'GUAMPA-1': undefined, OLD: 1 },
      tiendanaranja: { ...PRICES, 'TERMO-1': undefined },
    });
  });

  test('a price that goes missing is a dead letter everywhere, and a zero nowhere', async () => {
    const shop = await openShop();
    const { update, letters, sync } = await start(shop);
    await update('price = NULL', "sku = '007'");
    await sync();
    expect(await letters()).toEqual(
      CHANNELS.toSorted().map((name) => [`to-${name}`, '007', expect.stringContaining('The price is empty')]),
    );
    expect(await shop.prices()).toEqual(everywhere(PRICES));
  });

  test('reconciling finds a price changed at a channel, and a replay puts it right', async () => {
    const shop = await openShop();
    const { app } = await start(shop);
    shop.algolia.indexes.get('products').get('007').price = 1;

    const found = {};
    for (const name of CHANNELS) {
      const { complete, verified, counts } = await app.recovery.reconcile(`to-${name}`, { who: 'Your Name' });
      found[name] = { complete, verified, matched: counts.matched, mismatched: counts.mismatched };
    }
    const clean = { complete: true, verified: true, matched: 3, mismatched: 0 };
    expect(found).toEqual({
      ...everywhere(clean),
      algolia: { ...clean, matched: 2, mismatched: 1 },
      contimarket: { ...clean, verified: false },
    });

    let replay;
    void app.recovery.replay({ flow: 'to-algolia' }, { who: 'Your Name' }).then((result) => (replay = result));
    await until(app, () => expect(replay).toMatchObject({ state: 'finished' }));
    expect(await shop.prices()).toEqual(everywhere(PRICES));
  });

  test("with a look-up, a channel gets Medusa's prices, and the catalogue's while Medusa is down", async () => {
    const shop = await openShop();
    const variants = [{ sku: '007', prices: [{ currency_code: 'pyg', amount: 250_000 }] }];
    await postToMedusa(shop, '/admin/products/batch', {
      create: [{ title: 'A', handle: 'a', status: 'published', options: [], variants }],
    });
    const { region } = await postToMedusa(shop, '/admin/regions', { currency_code: 'pyg' });
    let isDown = true;
    const { url, requests } = await serveHttp((seen) => (isDown ? { status: 503 } : shop.medusa.answer(seen)));
    const flow = {
      ...shop.options.flows['to-contimarket'],
      lookups: { prices: 'body.sku' },
      transform: '$merge([body, lookups.prices])',
    };
    const prices = { medusa: { url, publishableKey: 'pk_test', region: region.id }, fallback: { value: {} } };
    const { app } = await start({ ...shop, options: { ...shop.options, lookups: { prices }, flows: { flow } } });

    expect((await shop.prices()).contimarket).toEqual(PRICES);
    expect(requests[0].url.searchParams.getAll('variants[sku]')).toHaveLength(3);
    isDown = false;
    await until(app, async () => expect((await shop.prices()).contimarket).toEqual({ ...PRICES, '007': 250_000 }));
  });

  test('a channel that never answers holds up no other', async () => {
    const shop = await openShop();
    shop.stalled.add('medusa');
    const app = await createRefloat({ ...shop.options, log: 'silent' }, { baseDir: shop.baseDir });
    onTestFinished(() => app.stop({ grace: '0s' }));
    await app.start();
    await eventually(async () => {
      const { flows } = await app.status();
      for (const name of ['woocommerce', 'algolia', 'contimarket', 'umarket']) expect(flows[`to-${name}`].done).toBe(3);
      expect(flows['to-tiendanaranja'].awaiting).toBe(3);
      expect(shop.requests.medusa).toBe(1);
      expect(flows['to-medusa'].running).toBeGreaterThan(0);
    });
  });
});
