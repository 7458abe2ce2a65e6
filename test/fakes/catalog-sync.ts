import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readSheet } from 'read-excel-file/node';
import { parse } from 'yaml';
import { fakeAlgolia } from './algolia.ts';
import { fakeContimarket } from './contimarket.ts';
import { fakeMedusa } from './medusa.ts';
import { fakeTiendaNaranja } from './tiendanaranja.ts';
import { fakeWooCommerce } from './woocommerce.ts';

export const EXAMPLE = join(import.meta.dirname, '../../examples/catalog-sync');

/**
 * The options of examples/catalog-sync, pointed at a fake of each channel. `serve` is like `serveHttp`. A channel
 * whose name is in `stalled` takes requests and never answers.
 */
export async function fakeChannels(serve, baseDir: string, catalogUrl: string) {
  const stalled = new Set<string>();
  const requests: Record<string, number> = {};
  const serveAs = (name: string, answer) => {
    requests[name] = 0;
    return serve((seen) => (requests[name]++, stalled.has(name) ? 'hang' : answer(seen)));
  };
  const woocommerce = await fakeWooCommerce((answer) => serveAs('woocommerce', answer));
  const others = {
    medusa: fakeMedusa(),
    algolia: fakeAlgolia(),
    tiendanaranja: fakeTiendaNaranja(),
    contimarket: fakeContimarket(),
  };
  const { medusa, algolia, tiendanaranja, contimarket } = others;
  const urlOf = async (name: string) => (await serveAs(name, others[name].answer)).url;
  medusa.addLocation('Depot');
  tiendanaranja.slowness = 0;

  const variables = {
    CATALOG_URL: catalogUrl,
    WOOCOMMERCE_URL: woocommerce.url,
    WOOCOMMERCE_KEY: woocommerce.key,
    WOOCOMMERCE_SECRET: woocommerce.secret,
    MEDUSA_URL: await urlOf('medusa'),
    MEDUSA_KEY: 'sk_test',
    ALGOLIA_APP_ID: 'APP1',
    ALGOLIA_KEY: algolia.apiKey,
    TIENDANARANJA_URL: await urlOf('tiendanaranja'),
    TIENDANARANJA_USER: 'shop@example.com',
    TIENDANARANJA_PASSWORD: 'tn-password',
    CONTIMARKET_URL: await urlOf('contimarket'),
    CONTIMARKET_USER: 'shop@example.com',
    CONTIMARKET_PASSWORD: contimarket.password,
  };
  const text = readFileSync(join(EXAMPLE, 'refloat.yml'), 'utf8');
  const options = parse(text.replace(/\$\{(\w+)\}/g, (_, name) => variables[name]));
  options.destinations.algolia.algolia.hosts = await urlOf('algolia');

  /** By channel, the price of each SKU that it holds. */
  async function prices() {
    const dir = join(baseDir, 'umarket');
    const files = existsSync(dir) ? readdirSync(dir).filter((file) => file.endsWith('.xlsx')) : [];
    const sheets = await Promise.all(files.map((file) => readSheet(readFileSync(join(dir, file)))));
    const pairs = {
      woocommerce: woocommerce.stored().map(({ sku, price }) => [sku, price]),
      medusa: [...medusa.products.values()].map(({ variants: [{ sku, prices }] }) => [sku, prices[0].amount]),
      algolia: algolia.records().map(({ objectID, price }) => [objectID, price]),
      tiendanaranja: [...tiendanaranja.products.values()].map(({ sku, price }) => [
        sku.replace('SHOP-', ''),
        Number(price),
      ]),
      contimarket: [...contimarket.items].map(([sku, item]) => [sku, item.PrecioCatalogo]),
      umarket: sheets.flatMap((rows) => rows.slice(1).map((row) => [row[0], row[3]])),
    };
    return Object.fromEntries(Object.entries(pairs).map(([name, each]) => [name, Object.fromEntries(each)]));
  }

  return { options, stalled, requests, prices, woocommerce, ...others };
}
