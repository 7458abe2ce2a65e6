import { isRecord } from '../../core/json.ts';
import { toKey } from '../../core/key.ts';
import { type Product, numberOf } from '../channels/product.ts';
import { summaryOf } from '../channels/deliver.ts';

export type Row = Record<string, unknown>;

function fieldsOf({ name, price, salePrice, stock, description, extras }: Product): Row {
  const { createAgain, entity_id, sku, ...own } = extras?.tiendanaranja ?? {};
  return {
    name,
    description,
    price: price?.toString(),
    special_price: salePrice === null ? '' : salePrice?.toString(),
    ...(stock !== undefined && {
      quantity_and_stock_status: { qty: String(stock), is_in_stock: stock > 0 ? '1' : '0' },
    }),
    ...own,
  };
}

export function createBody(product: Product): Row {
  const start = { visibility: '4', short_description: summaryOf(product), product_gallery: product.images };
  const fields = fieldsOf({ ...product, salePrice: product.salePrice ?? undefined });
  return { type: 'simple', set: '4', product: { ...start, ...fields, sku: product.sku } };
}

export function updateBody(product: Product, entityId: string, withImages: boolean): Row {
  const gallery = withImages
    ? { product_gallery_mode: 'replace', product_gallery: product.images }
    : { product_gallery_mode: 'noop' };
  return { type: 'simple', product: { ...gallery, ...fieldsOf(product), entity_id: entityId } };
}

export const entityIdOf = (row: Row): string | undefined => toKey(row.entity_id ?? row.id);

const inside = (value: unknown, name: string) => (isRecord(value) ? value[name] : undefined);

/** Reads both Magento's own form of a product and the flat one of the seller's list. */
export function toProduct(row: Row, sku: string): Product {
  const attributes = Array.isArray(row.custom_attributes) ? row.custom_attributes.filter(isRecord) : [];
  const attribute = (code: string) => row[code] ?? attributes.find((each) => each.attribute_code === code)?.value;
  const stock = row.quantity_and_stock_status ?? inside(row.extension_attributes, 'stock_item') ?? row;
  return {
    sku,
    name: typeof row.name === 'string' ? row.name : undefined,
    price: numberOf(row.price),
    salePrice: numberOf(attribute('special_price')) || null,
    stock: numberOf(inside(stock, 'qty')),
  };
}
