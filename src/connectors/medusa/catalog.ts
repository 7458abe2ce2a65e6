import type { Product } from '../channels/product.ts';
import type { MedusaApi } from './api.ts';

export interface Price {
  id: string;
  amount: number;
  currency_code: string;
  min_quantity?: number | null;
  max_quantity?: number | null;
  rules?: Record<string, string>;
}

export interface Variant {
  id: string;
  sku: string | null;
  title: string;
  manage_inventory: boolean;
  prices?: Price[];
  inventory_items?: {
    inventory_item_id: string;
    required_quantity: number;
    inventory?: { location_levels?: { location_id: string; stocked_quantity: number }[] };
  }[];
}

export interface MedusaProduct {
  id: string;
  title: string;
  description: string | null;
  images?: { id: string; url: string }[];
  variants: Variant[];
}

/** Where a SKU lives. */
export interface Listing {
  parent: MedusaProduct;
  variant: Variant;
}

const VARIANT_FIELDS = [
  'id',
  'sku',
  'title',
  'manage_inventory',
  ...['id', 'amount', 'currency_code', 'min_quantity', 'max_quantity'].map((field) => `prices.${field}`),
  'prices.price_rules.attribute',
  'prices.price_rules.value',
  'inventory_items.inventory_item_id',
  'inventory_items.required_quantity',
  ...['location_id', 'stocked_quantity'].map((field) => `inventory_items.inventory.location_levels.${field}`),
];

export const OWN_VARIANT_FIELDS = `fields=${VARIANT_FIELDS.join()}`;
export const PRODUCT_FIELDS = `fields=id,title,description,images.id,images.url,${VARIANT_FIELDS.map((field) => `variants.${field}`).join()}`;

export function listingsOf(parents: readonly MedusaProduct[]): [string, Listing][] {
  return parents.flatMap((parent) =>
    parent.variants.flatMap((variant): [string, Listing][] =>
      variant.sku ? [[variant.sku, { parent, variant }]] : [],
    ),
  );
}

export async function findListings(api: MedusaApi, skus: readonly string[]): Promise<Map<string, Listing>> {
  return new Map(listingsOf(await api.productsWith<MedusaProduct>(`/admin/products?${PRODUCT_FIELDS}`, skus)));
}

/** The title, description and images of a product with several variants belong to none of their SKUs. */
export const isOnlyVariant = ({ parent }: Listing): boolean => parent.variants.length === 1;

/** What one unit costs in this currency, as opposed to a price for a region or a quantity. */
export function isPlainPrice(price: Price, currency: string): boolean {
  const hasRules = Object.keys(price.rules ?? {}).length > 0;
  return price.currency_code.toLowerCase() === currency && !price.min_quantity && !price.max_quantity && !hasRules;
}

export function stockedAt(variant: Variant, locationId: string | undefined): number | undefined {
  const levels = variant.inventory_items?.[0]?.inventory?.location_levels;
  return levels?.find((level) => level.location_id === locationId)?.stocked_quantity;
}

export interface View {
  currency: string;
  locationId: string | undefined;
  /** By variant id. */
  sales: Map<string, Price[]>;
}

export function toProduct([sku, listing]: [string, Listing], { currency, locationId, sales }: View): Product {
  const { parent, variant } = listing;
  return {
    sku,
    name: isOnlyVariant(listing) ? parent.title : variant.title,
    price: variant.prices?.find((price) => isPlainPrice(price, currency))?.amount,
    salePrice: sales.get(variant.id)?.[0]?.amount ?? null,
    stock: stockedAt(variant, locationId),
    description: parent.description ?? undefined,
    images: parent.images?.map(({ url }) => url),
  };
}
