import type { Page } from '../../core/ports/reader.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { say } from '../../core/sentences/index.ts';
import { wrongSetUp } from '../../io/service-api.ts';
import type { Row, ShopApi } from './api.ts';
import { type Query, encode } from './auth.ts';
import { isVariable, toProduct } from './product.ts';
import { isRewritten } from './sku.ts';

export const FIELDS = 'id,type,parent_id,sku,name,regular_price,sale_price,manage_stock,stock_quantity';
/** Web servers refuse a request line of about 8 KB. */
const LONGEST_FILTER = 6000;
const PARENTS_AT_ONCE = 4;
const UNUSED_SKU = 'refloat-has-no-such-sku';

function filtersFor(skus: readonly string[]): string[][] {
  const filters: string[][] = [];
  let open: string[] = [];
  let length = Infinity;
  for (const sku of skus) {
    // The shop splits the filter on commas, and also tries it whole.
    if (sku.includes(',')) {
      filters.push([sku]);
      continue;
    }
    const size = encode(`${sku},`).length;
    if (length + size > LONGEST_FILTER) {
      filters.push((open = []));
      length = 0;
    }
    open.push(sku);
    length += size;
  }
  return filters;
}

async function requireSkuFilter(api: ShopApi, query: Query, call: Call): Promise<void> {
  const rows = (await api.get('products', { ...query, sku: UNUSED_SKU, per_page: 1 }, call, { attempts: 1 })).json();
  if (Array.isArray(rows) && rows.length === 0) return;
  throw wrongSetUp(say('woo.skusAreOff'));
}

/** The products and variations that have exactly these SKUs. It throws if the shop cannot tell. */
export async function lookUp(
  api: ShopApi,
  skus: readonly string[],
  query: Query,
  call: Call,
): Promise<Map<string, Row[]>> {
  const found = new Map(skus.map((sku): [string, Row[]] => [sku, []]));
  let isFilterProved = false;
  // A SKU that the shop rewrites is not there, and would garble its neighbours in the filter.
  for (const filter of filtersFor([...found.keys()].filter((sku) => !isRewritten(sku)))) {
    // PHP takes a lone "0" for no filter at all.
    const sku = filter.join(',').replace(/^0$/, '0,0');
    for await (const rows of api.list('products', { ...query, sku }, call, { attempts: 1 })) {
      const asked = rows.filter((row) => filter.includes(String(row.sku)));
      for (const row of asked) found.get(String(row.sku))?.push(row);
      // The others are look-alikes by the rules of the shop's database, such as "mug" for "MUG", or there is no filter.
      if (asked.length === rows.length || isFilterProved) continue;
      await requireSkuFilter(api, query, call);
      isFilterProved = true;
    }
  }
  return found;
}

/** Every product and variation that has a SKU. */
export async function* listCatalogue(api: ShopApi, call: Call): AsyncGenerator<Page> {
  const list = { isLive: true };
  async function variationsOf(parent: Row) {
    const rows = await api.listAll(`products/${parent.id}/variations`, { _fields: `${FIELDS},meta_data` }, call, list);
    // A variation without a SKU shows its parent's.
    return rows.filter(({ sku }) => sku && sku !== parent.sku).map((row) => toProduct(row, true));
  }

  for await (const rows of api.list('products', { _fields: FIELDS }, call, list)) {
    yield { records: rows.filter(({ sku }) => sku).map((row) => toProduct(row)) };
    const parents = rows.filter(isVariable);
    for (let at = 0; at < parents.length; at += PARENTS_AT_ONCE) {
      yield { records: (await Promise.all(parents.slice(at, at + PARENTS_AT_ONCE).map(variationsOf))).flat() };
    }
  }
}
