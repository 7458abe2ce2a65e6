import { decimalOf } from '../../core/decimal.ts';
import { isRecord } from '../../core/json.ts';
import { digestOf } from '../../core/key.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import { type Product, numberOf, readProduct } from '../channels/product.ts';
import { alteredField, storedOtherwise } from '../channels/stored.ts';
import type { Row } from './api.ts';
import { keepingBackslashes, nameAsHtml, nameAsText } from './entities.ts';

/** The shop downloads an image again whenever it is sent, so each product remembers which addresses it was given. */
const IMAGES_NOTE = '_refloat_images';
/** A variation is named after its parent, so the catalogue's name for it is kept beside it. */
const NAME_NOTE = '_refloat_name';
/** The extras that take the place of a field. */
const OVERRIDES = {
  name: 'name',
  regular_price: 'price',
  sale_price: 'salePrice',
  stock_quantity: 'stock',
  manage_stock: 'stock',
} as const;

export const isVariation = (row: Row) => row.type === 'variation';
/** Plugins add types such as variable-subscription. */
export const isVariable = (row: Row) => String(row.type).startsWith('variable');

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
  else item.name = name && nameAsHtml(name);
  item.description = description && keepingBackslashes(description);
  item.regular_price = decimalOf(price);
  item.sale_price = salePrice === null ? '' : decimalOf(salePrice);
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
  // The shop still shows a number that it has stopped counting, and a parent's for a variation that has none.
  const stock = row.manage_stock === true ? numberOf(row.stock_quantity) : undefined;
  return {
    sku: String(row.sku),
    name: typeof name === 'string' ? nameAsText(name) : undefined,
    price: numberOf(row.regular_price),
    salePrice: numberOf(row.sale_price) ?? null,
    stock: stock === undefined ? undefined : Math.max(0, stock),
  };
}

/** The shop has no sale unless it is below the price. */
function saleOf({ price = Infinity, salePrice }: Product): Product['salePrice'] {
  return salePrice && salePrice >= price ? null : salePrice;
}

function asShown(product: Product): Product {
  const shown = { ...product };
  if (product.name !== undefined) shown.name = nameAsText(product.name);
  if (product.salePrice !== undefined) shown.salePrice = saleOf(product);
  return shown;
}

/** A payload as the shop's records would show it. */
export const comparable = (payload: unknown): Product => asShown(readProduct(payload));

/** How the product in the shop's reply differs from what was sent, although the shop reported a success. */
export function alterationOf(product: Product, row: Row, asVariation: boolean): Text | undefined {
  const sent = asShown(product);
  for (const [extra, field] of Object.entries(OVERRIDES)) {
    if (product.extras?.woocommerce?.[extra] !== undefined) delete sent[field];
  }
  const stored = toProduct(row, asVariation);
  const field = alteredField(sent, stored);
  if (!field) return undefined;
  const { sku } = product;
  const hasParts = isVariable(row) || row.type === 'grouped';
  if (hasParts && (field === 'price' || field === 'salePrice'))
    return say('woo.noOwnPrice', { sku, type: String(row.type) });
  if (field === 'salePrice' && stored.salePrice === null) return say('woo.saleTooHigh', { sku });
  if (field === 'stock' && stored.stock === undefined) return say('woo.stockIsOff', { sku });
  return storedOtherwise('WooCommerce', field, sent, stored);
}
