import { stringifyJson } from '../../core/json.ts';
import { DONE, type Outcome } from '../../core/outcome.ts';
import { type Product, lackOf } from '../channels/product.ts';
import { invalid } from '../channels/deliver.ts';
import type { MedusaApi } from './api.ts';
import {
  type Listing,
  type MedusaProduct,
  PRODUCT_FIELDS,
  findListings,
  isOnlyVariant,
  listingsOf,
  stockedAt,
} from './catalog.ts';
import { newProduct, productUpdate, variantUpdate } from './changes.ts';
import { writeSales } from './sales.ts';
import { type Shop, locationOf } from './shop.ts';

export interface WriteContext {
  api: MedusaApi;
  shop: Shop;
  currency: string;
  priceList: string;
}

type Listings = Map<string, Listing>;

function objectionTo(product: Product, listing: Listing | undefined): string | undefined {
  // Medusa answers that with a 500, which would put the whole batch in doubt.
  if (/(?<!\\)(?:\\\\)*\\u0000/.test(stringifyJson(product))) return 'Medusa cannot store text with a NUL character.';
  if (!listing) return lackOf(product, ['name', 'price']);
  const parts = listing.variant.inventory_items ?? [];
  const isKit = parts.length > 1 || parts.some((part) => part.required_quantity !== 1);
  return isKit && product.stock !== undefined
    ? `${product.sku} is an inventory kit: its stock follows its parts.`
    : undefined;
}

/** Adds what it creates to `listings`. */
async function writeListings(
  { api, shop, currency }: WriteContext,
  products: Product[],
  listings: Listings,
): Promise<void> {
  const create: object[] = [];
  const update: object[] = [];
  const siblings = new Map<string, object[]>();
  for (const product of products) {
    const listing = listings.get(product.sku);
    if (!listing) {
      create.push(newProduct(product, currency, shop));
    } else if (isOnlyVariant(listing)) {
      const change = productUpdate(product, listing, currency);
      if (change) update.push(change);
    } else {
      // In a product update, `variants` deletes those that it leaves out.
      const change = variantUpdate(product, listing, currency);
      if (change) siblings.getOrInsert(listing.parent.id, []).push(change);
    }
  }
  // Updates go first, and alone, to keep short the time in which somebody could add a second variant.
  await api.batch('/admin/products/batch?fields=id', { update });
  for (const [id, variants] of siblings)
    await api.batch(`/admin/products/${id}/variants/batch?fields=id`, { update: variants });
  const created = await api.batch<MedusaProduct>(`/admin/products/batch?${PRODUCT_FIELDS}`, { create });
  for (const [sku, listing] of listingsOf(created)) listings.set(sku, listing);
}

/** Gives the SKUs that have no inventory item to hold their stock. */
async function writeStock({ api, shop }: WriteContext, products: Product[], listings: Listings): Promise<string[]> {
  const itemOf = (listing: Listing | undefined) => listing?.variant.inventory_items?.[0]?.inventory_item_id;
  // A variant gets its inventory item when it becomes managed.
  const newlyManaged = await findListings(
    api,
    products.map(({ sku }) => sku).filter((sku) => !itemOf(listings.get(sku))),
  );
  const levels = { create: [] as object[], update: [] as object[] };
  const untracked: string[] = [];
  for (const { sku, stock } of products) {
    const listing = newlyManaged.get(sku) ?? listings.get(sku);
    if (!listing || !itemOf(listing)) {
      untracked.push(sku);
      continue;
    }
    const current = stockedAt(listing.variant, shop.locationId);
    const level = { inventory_item_id: itemOf(listing), location_id: locationOf(shop), stocked_quantity: stock };
    if (current !== stock) levels[current === undefined ? 'create' : 'update'].push(level);
  }
  await api.batch('/admin/inventory-items/location-levels/batch', levels);
  return untracked;
}

/** Reads what Medusa holds and writes only the differences, so a batch that stopped halfway can be sent again. */
export async function writeProducts(context: WriteContext, products: Product[]): Promise<Outcome[]> {
  const { api, priceList, currency } = context;
  const listings = await findListings(
    api,
    products.map(({ sku }) => sku),
  );
  const objections = new Map(products.map((product) => [product.sku, objectionTo(product, listings.get(product.sku))]));
  const sound = products.filter(({ sku }) => !objections.get(sku));

  await writeListings(context, sound, listings);
  const sales = new Map<string, number | null>();
  for (const { sku, salePrice } of sound) {
    const variantId = listings.get(sku)?.variant.id;
    if (!variantId) throw new Error(`Medusa's reply leaves out ${sku}.`);
    if (salePrice !== undefined) sales.set(variantId, salePrice);
  }
  await writeSales(api, priceList, currency, sales);
  const counted = sound.filter(({ stock }) => stock !== undefined);
  for (const sku of await writeStock(context, counted, listings)) {
    objections.set(sku, `${sku} has no inventory item in Medusa, so its stock was not set.`);
  }
  return [...objections.values()].map((objection) => (objection ? invalid(objection) : DONE));
}
