import { isRecord } from '../../core/json.ts';
import { digestOf } from '../../core/key.ts';
import { type Product, numberOf, readProduct } from '../channels/product.ts';
import type { Row } from './api.ts';
import { decodeEntities } from './entities.ts';

/** The shop downloads an image again whenever it is sent, so each product remembers which addresses it was given. */
const IMAGES_NOTE = '_refloat_images';
/** A variation is named after its parent, so the catalogue's name for it is kept beside it. */
const NAME_NOTE = '_refloat_name';

export const isVariation = (row: Row) => row.type === 'variation';

function noteOf(row: Row | undefined, key: string): unknown {
  const notes: unknown[] = Array.isArray(row?.meta_data) ? row.meta_data : [];
  return notes.filter(isRecord).find((note) => note.key === key)?.value;
}

function hasImages(row: Row | undefined, digest: string): boolean {
  const areThere = Array.isArray(row?.images) ? row.images.length > 0 : isRecord(row?.image);
  return areThere && noteOf(row, IMAGES_NOTE) === digest;
}

/** The SKU of the variable product that this one belongs to. */
export function parentSkuOf(product: Product): string | undefined {
  const parent = product.extras?.woocommerce?.parent;
  return typeof parent === 'string' || typeof parent === 'number' ? String(parent).trim() || undefined : undefined;
}

/** One item of a batch: an update of `existing`, or a create. */
export function toItem(product: Product, existing: Row | undefined, asVariation: boolean): Record<string, unknown> {
  const { name, price, salePrice, stock, description, images } = product;
  const { parent, id, sku, meta_data: ownNotes, ...extras } = product.extras?.woocommerce ?? {};
  const item: Record<string, unknown> = existing ? { id: existing.id } : { sku: product.sku };
  const notes: unknown[] = Array.isArray(ownNotes) ? [...(ownNotes as unknown[])] : [];

  if (name !== undefined && asVariation) notes.push({ key: NAME_NOTE, value: name });
  else item.name = name;
  item.description = description;
  item.regular_price = price?.toString();
  item.sale_price = salePrice === null ? '' : salePrice?.toString();
  if (stock !== undefined)
    Object.assign(item, {
      manage_stock: true,
      stock_quantity: stock,
      stock_status: stock > 0 ? 'instock' : 'outofstock',
    });

  const digest = images && digestOf(images.join('\n'));
  if (images && digest && !hasImages(existing, digest)) {
    if (asVariation) item.image = images[0] ? { src: images[0] } : {};
    else item.images = images.map((src) => ({ src }));
    notes.push({ key: IMAGES_NOTE, value: digest });
  }
  return { ...item, ...extras, ...(notes.length > 0 && { meta_data: notes }) };
}

export function toProduct(row: Row, asVariation = isVariation(row)): Product {
  const name = (asVariation ? noteOf(row, NAME_NOTE) : undefined) ?? row.name;
  const stock = numberOf(row.stock_quantity);
  return {
    sku: String(row.sku),
    name: typeof name === 'string' ? decodeEntities(name) : undefined,
    price: numberOf(row.regular_price),
    salePrice: numberOf(row.sale_price) ?? null,
    stock: stock === undefined ? undefined : Math.max(0, stock),
  };
}

/** The shop has no sale unless it is below the price. */
function saleOf({ price = Infinity, salePrice }: Product): Product['salePrice'] {
  return salePrice && salePrice >= price ? null : salePrice;
}

/** A payload as the shop's records would show it. */
export function comparable(payload: unknown): Product {
  const product = readProduct(payload);
  if (product.name !== undefined) product.name = decodeEntities(product.name);
  if (product.salePrice !== undefined) product.salePrice = saleOf(product);
  return product;
}

/** What the shop dropped from a write that it reported as a success. */
export function droppedFrom(product: Product, stored: Record<string, unknown>): string | undefined {
  const saved = `WooCommerce saved ${product.sku} without its`;
  if (product.price !== undefined && stored.regular_price === '') {
    return `${saved} price: a ${String(stored.type)} product has none of its own. Send it under the SKUs of its parts.`;
  }
  if (saleOf(product) && stored.sale_price === '') return `${saved} sale price, which must be below the regular price.`;
  if (product.stock !== undefined && stored.stock_quantity === null) {
    return `${saved} stock. Turn on WooCommerce > Settings > Products > Inventory > Manage stock, or leave stock out.`;
  }
  return undefined;
}
