import { stringifyJson } from '../../core/json.ts';
import { DONE, type Outcome } from '../../core/outcome.ts';
import type { Text } from '../../core/sentences/index.ts';
import { type Product, lackOf } from '../channels/product.ts';
import { invalid } from '../channels/deliver.ts';
import { alteredField, storedOtherwise } from '../channels/stored.ts';
import { type MedusaApi, isRefused } from './api.ts';
import {
  findListings,
  isOnlyVariant,
  listingsOf,
  OWN_VARIANT_FIELDS,
  PRODUCT_FIELDS,
  stockedAt,
  toProduct,
  type Listing,
  type MedusaProduct,
  type Variant,
} from './catalog.ts';
import { newProduct, productUpdate, variantUpdate } from './changes.ts';
import type { SaleList } from './sales.ts';
import { type Shop, locationOf } from './shop.ts';

export interface WriteContext {
  api: MedusaApi;
  shop: Shop;
  currency: string;
  saleList: SaleList;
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

/** Brings `listings` up to date with what Medusa says that it saved. */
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
  const path = `/admin/products/batch?${PRODUCT_FIELDS}`;
  const saved = await api.batch<MedusaProduct>(path, { update });
  for (const [id, changes] of siblings) {
    const variants = await api.batch<Variant>(`/admin/products/${id}/variants/batch?${OWN_VARIANT_FIELDS}`, {
      update: changes,
    });
    for (const variant of variants) Object.assign(listings.get(variant.sku ?? '')?.variant ?? {}, variant);
  }
  saved.push(...(await api.batch<MedusaProduct>(path, { create })));
  for (const [sku, listing] of listingsOf(saved)) listings.set(sku, listing);
}

/** How the name or price that Medusa saved differs from what was sent. */
function alterationOf({ sku, name, price, extras }: Product, listing: Listing, currency: string): Text | undefined {
  const sent = { sku, price, name: extras?.medusa?.title === undefined ? name : undefined };
  const stored = toProduct([sku, listing], { currency, locationId: undefined, sales: new Map() });
  const field = alteredField(sent, stored);
  return field && storedOtherwise('Medusa', field, sent, stored);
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

/** Adds the sale prices and stock of products that are written, and gives what went wrong by SKU. */
async function completeListings(
  context: WriteContext,
  products: Product[],
  listings: Listings,
  areNew: boolean,
): Promise<Map<string, Text>> {
  const objections = new Map<string, Text>();
  const sales = new Map<string, number | null>();
  for (const product of products) {
    const listing = listings.get(product.sku);
    if (!listing) throw new Error(`Medusa's reply leaves out ${product.sku}.`);
    const alteration = alterationOf(product, listing, context.currency);
    if (alteration) objections.set(product.sku, alteration);
    if (product.salePrice !== undefined) sales.set(listing.variant.id, product.salePrice);
  }
  await context.saleList.write(context.api, sales, areNew);
  const counted = products.filter(({ stock }) => stock !== undefined);
  for (const sku of await writeStock(context, counted, listings)) {
    objections.set(sku, `${sku} has no inventory item in Medusa, so its stock was not set.`);
  }
  return objections;
}

/** Creates the products without looking for them. Medusa refuses a whole request if it has one of its SKUs. */
async function createBlind(context: WriteContext, products: Product[]): Promise<Listings | undefined> {
  if (products.some((product) => objectionTo(product, undefined))) return undefined;
  const listings: Listings = new Map();
  return (await isRefused(writeListings(context, products, listings))) ? undefined : listings;
}

/**
 * Reads what Medusa holds and writes only the differences, so a batch that stopped halfway can be sent again.
 * For products that are `likelyNew`, the reading is left until Medusa objects.
 */
export async function writeProducts(
  context: WriteContext,
  products: Product[],
  likelyNew: boolean,
): Promise<{ outcomes: Outcome[]; wereNew: boolean }> {
  const created = likelyNew ? await createBlind(context, products) : undefined;
  const listings =
    created ??
    (await findListings(
      context.api,
      products.map(({ sku }) => sku),
    ));
  const wereNew = created !== undefined || listings.size === 0;
  const refusals = products.map((product) => objectionTo(product, listings.get(product.sku)));
  const sound = products.filter((_, at) => !refusals[at]);
  if (!created) await writeListings(context, sound, listings);

  const objections = await completeListings(context, sound, listings, wereNew);
  const outcomes = products.map(({ sku }, at) => {
    const objection = refusals[at] ?? objections.get(sku);
    return objection ? invalid(objection) : DONE;
  });
  return { outcomes, wereNew };
}
