import type { MedusaApi } from './api.ts';
import { type Price, isPlainPrice } from './catalog.ts';

/** A price list, and its plain prices in one currency by variant id, the lowest first. */
export interface SaleList {
  id: string | undefined;
  prices: Map<string, Price[]>;
}

type ListedPrice = Price & { rules_count: number; price_set?: { variant?: { id: string } } };

const PRICE_FIELDS = 'fields=id,amount,currency_code,min_quantity,max_quantity,rules_count,price_set.variant.id';
const PAGE_SIZE = 10_000;

/** The route has no filter by variant, so the whole list is read. */
export async function readSales(api: MedusaApi, title: string, currency: string): Promise<SaleList> {
  const path = `/admin/price-lists?fields=id,title&q=${encodeURIComponent(title)}`;
  const id = (await api.all<{ id: string; title: string }>(path, 'price_lists')).find(
    (list) => list.title === title,
  )?.id;
  const listed = id
    ? await api.all<ListedPrice>(`/admin/price-lists/${id}/prices?${PRICE_FIELDS}`, 'prices', PAGE_SIZE)
    : [];
  const prices = new Map<string, Price[]>();
  for (const price of listed.sort((a, b) => a.amount - b.amount)) {
    const variantId = price.price_set?.variant?.id;
    if (!variantId || price.rules_count > 0 || !isPlainPrice(price, currency)) continue;
    prices.getOrInsert(variantId, []).push(price);
  }
  return { id, prices };
}

/** `wanted` holds a sale price, or null for none, by variant id. */
export async function writeSales(api: MedusaApi, title: string, currency: string, wanted: Map<string, number | null>) {
  if (wanted.size === 0) return;
  const list = await readSales(api, title, currency);
  const changes = { create: [] as object[], update: [] as object[], delete: [] as string[] };
  for (const [variantId, amount] of wanted) {
    // Medusa lets a list hold several prices for one variant, and charges the lowest.
    const present = list.prices.get(variantId) ?? [];
    changes.delete.push(...present.slice(amount === null ? 0 : 1).map(({ id }) => id));
    if (amount === null || present[0]?.amount === amount) continue;
    const price = { variant_id: variantId, currency_code: currency, amount };
    if (present[0]) changes.update.push({ ...price, id: present[0].id });
    else changes.create.push(price);
  }
  if (!list.id && changes.create.length === 0) return;
  await api.batch(`/admin/price-lists/${list.id ?? (await createList(api, title))}/prices/batch`, changes);
}

async function createList(api: MedusaApi, title: string): Promise<string> {
  const list = { title, description: 'Sale prices kept in step by Refloat.', type: 'sale', status: 'active' };
  return (await api.post<{ price_list: { id: string } }>('/admin/price-lists?fields=id', list)).price_list.id;
}
