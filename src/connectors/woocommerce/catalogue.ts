import { OutcomeError } from '../../core/outcome.ts';
import type { Page } from '../../core/ports/reader.ts';
import type { Call } from '../../core/ports/runtime.ts';
import type { Row, ShopApi } from './api.ts';
import { encode } from './auth.ts';
import { toProduct } from './product.ts';

export const FIELDS = 'id,type,parent_id,sku,name,regular_price,sale_price,stock_quantity';
/** Web servers refuse a request line of about 8 KB. */
const LONGEST_FILTER = 6000;
const PARENTS_AT_ONCE = 4;

/** The shop's database compares like this, ignoring case and accents. */
const looseOrder = new Intl.Collator('en', { sensitivity: 'base', ignorePunctuation: true });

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

/** The products and variations that have exactly these SKUs. It throws if the shop cannot tell. */
export async function lookUp(
  api: ShopApi,
  skus: readonly string[],
  fields: string,
  call: Call,
): Promise<Map<string, Row[]>> {
  const found = new Map(skus.map((sku): [string, Row[]] => [sku, []]));
  for (const filter of filtersFor([...found.keys()])) {
    // PHP takes a lone "0" for no filter at all.
    const sku = filter.join(',').replace(/^0$/, '0,0');
    const asked = [...filter, ...sku.split(',')];
    for await (const rows of api.list('products', { sku, _fields: fields }, call, { attempts: 1 })) {
      for (const row of rows) {
        const theirs = String(row.sku);
        if (filter.includes(theirs)) found.get(theirs)?.push(row);
        else if (!asked.some((ours) => looseOrder.compare(ours, theirs) === 0)) {
          const reason =
            'The shop ignored the SKU filter. Refloat needs SKUs, which a plugin or theme has switched off.';
          throw new OutcomeError({ kind: 'misconfigured', reason });
        }
      }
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
    const parents = rows.filter(({ type }) => String(type).startsWith('variable'));
    for (let at = 0; at < parents.length; at += PARENTS_AT_ONCE) {
      yield { records: (await Promise.all(parents.slice(at, at + PARENTS_AT_ONCE).map(variationsOf))).flat() };
    }
  }
}
