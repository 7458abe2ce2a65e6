import { type MedusaApi, isRefused } from './api.ts';
import { type Price, isPlainPrice } from './catalog.ts';

/** A list's plain prices in one currency by variant id, the lowest first. */
type Sales = Map<string, Price[]>;

type ListedPrice = Price & { rules_count: number; price_set?: { variant?: { id: string } } };

const PRICE_FIELDS = 'fields=id,amount,currency_code,min_quantity,max_quantity,rules_count,price_set.variant.id';
const PAGE_SIZE = 10_000;

/** The price list that holds the sale prices. It is made when the first one is written. */
export class SaleList {
  readonly #title: string;
  readonly #currency: string;
  /** As last seen. */
  #id: string | undefined;

  constructor(title: string, currency: string) {
    this.#title = title;
    this.#currency = currency;
  }

  /** The route has no filter by variant, so the whole list is read. */
  async read(api: MedusaApi): Promise<Sales> {
    const path = `/admin/price-lists?fields=id,title&q=${encodeURIComponent(this.#title)}`;
    const lists = await api.all<{ id: string; title: string }>(path, 'price_lists');
    const id = (this.#id = lists.find(({ title }) => title === this.#title)?.id);
    const listed = id
      ? await api.all<ListedPrice>(`/admin/price-lists/${id}/prices?${PRICE_FIELDS}`, 'prices', PAGE_SIZE)
      : [];
    const sales: Sales = new Map();
    for (const price of listed.sort((a, b) => a.amount - b.amount)) {
      const variantId = price.price_set?.variant?.id;
      if (!variantId || price.rules_count > 0 || !isPlainPrice(price, this.#currency)) continue;
      sales.getOrInsert(variantId, []).push(price);
    }
    return sales;
  }

  /** `wanted` holds a sale price, or null for none, by variant id. Variants that `areNew` can have none yet. */
  async write(api: MedusaApi, wanted: Map<string, number | null>, areNew: boolean): Promise<void> {
    if (wanted.size === 0) return;
    // It is refused if someone has deleted the list since.
    if (areNew && this.#id && !(await isRefused(this.#change(api, wanted, new Map())))) return;
    await this.#change(api, wanted, await this.read(api));
  }

  async #change(api: MedusaApi, wanted: Map<string, number | null>, sales: Sales): Promise<void> {
    const changes = { create: [] as object[], update: [] as object[], delete: [] as string[] };
    for (const [variantId, amount] of wanted) {
      // Medusa lets a list hold several prices for one variant, and charges the lowest.
      const present = sales.get(variantId) ?? [];
      changes.delete.push(...present.slice(amount === null ? 0 : 1).map(({ id }) => id));
      if (amount === null || present[0]?.amount === amount) continue;
      const price = { variant_id: variantId, currency_code: this.#currency, amount };
      if (present[0]) changes.update.push({ ...price, id: present[0].id });
      else changes.create.push(price);
    }
    if (!this.#id && changes.create.length === 0) return;
    this.#id ??= await this.#create(api);
    await api.batch(`/admin/price-lists/${this.#id}/prices/batch`, changes);
  }

  async #create(api: MedusaApi): Promise<string> {
    const description = 'Sale prices kept in step by Refloat.';
    const list = { title: this.#title, description, type: 'sale', status: 'active' };
    return (await api.post<{ price_list: { id: string } }>('/admin/price-lists?fields=id', list)).price_list.id;
  }
}
