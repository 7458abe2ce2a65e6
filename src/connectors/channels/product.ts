import { RefloatError } from '../../core/errors.ts';
import { isRecord, parseJson, stringifyJson } from '../../core/json.ts';
import { clip } from '../../core/key.ts';

/** What every sales channel takes, and gives back. A field that is left out is left alone at the channel. */
export interface Product {
  sku: string;
  name?: string;
  /** In whole currency units: 19.9, not 1990. */
  price?: number;
  /** `null` ends a sale. */
  salePrice?: number | null;
  stock?: number;
  description?: string;
  /** Addresses, the main image first. */
  images?: string[];
  /** Fields in a channel's own words, under its connector's name. */
  extras?: Record<string, Record<string, unknown>>;
}

export const PRODUCT_FIELDS = [
  'sku',
  'name',
  'price',
  'salePrice',
  'stock',
  'description',
  'images',
  'extras',
] as const;

type Field = (typeof PRODUCT_FIELDS)[number];

const FIELD_BY_SPELLING = new Map(PRODUCT_FIELDS.map((field) => [field.toLowerCase(), field]));
const DECIMAL = /^-?(?:\d+(?:\.\d*)?|\.\d+)$/;
/** 150.000 is how much of the world writes 150000. */
const MAYBE_THOUSANDS = /^[1-9]\d{0,2}\.\d{3}$/;

function refuse(field: string, value: unknown, hint: string): never {
  throw new RefloatError('invalid_product', `The ${field} ${clip(stringifyJson(value), 80)} cannot be used. ${hint}`);
}

const isBlank = (value: unknown) =>
  value === undefined || value === null || (typeof value === 'string' && value.trim() === '');

/** A number, or one written as text, as SQL decimals are. Unlike `Number`, it never reads a blank as zero. */
export function numberOf(value: unknown): number | undefined {
  const number = typeof value === 'string' && DECIMAL.test(value.trim()) ? Number(value) : value;
  return typeof number === 'number' && Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : undefined;
}

function readAmount(field: Field, value: unknown): number {
  if (typeof value === 'string' && MAYBE_THOUSANDS.test(value.trim())) {
    refuse(field, value, 'Its dot could mark decimals or thousands. Send a number, or text with two decimals or none.');
  }
  const amount = numberOf(value);
  if (amount !== undefined && amount >= 0) return amount;
  return refuse(field, value, 'Write a number such as 1999.50, with no sign, currency or thousands separator.');
}

function readStock(value: unknown): number {
  const stock = numberOf(value);
  // Refusing an oversold product would leave its last positive stock on sale.
  if (stock !== undefined && Number.isInteger(stock)) return Math.max(0, stock);
  return refuse('stock', value, 'Write a whole number.');
}

function readText(field: Field, value: unknown): string {
  if (typeof value === 'string') return value;
  if (typeof value === 'bigint' || numberOf(value) !== undefined) return stringifyJson(value);
  return refuse(field, value, 'Write text.');
}

/** MariaDB gives JSON columns as text. */
function unwrapJson(field: Field, value: unknown): unknown {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return value;
  try {
    return parseJson(value);
  } catch {
    return refuse(field, value, 'It is not valid JSON.');
  }
}

function readImages(value: unknown): string[] {
  const given = unwrapJson('images', value);
  const listed: unknown = typeof given === 'string' ? given.split(/[\s,;|](?=https?:\/\/)/) : given;
  if (!Array.isArray(listed)) return refuse('images', value, 'Write a list of addresses.');
  return listed
    .filter((image) => !isBlank(image))
    .map((image) => {
      const address =
        typeof image === 'string'
          ? image
              .trim()
              .replace(/[,;|]$/, '')
              .trim()
          : '';
      if (/^https?:\/\//i.test(address) && URL.canParse(address)) return address;
      return refuse('image', image, 'Write a full address, starting with https://.');
    });
}

function readExtras(value: unknown): NonNullable<Product['extras']> {
  const extras = unwrapJson('extras', value);
  if (isRecord(extras) && Object.values(extras).every(isRecord)) return extras as NonNullable<Product['extras']>;
  return refuse('extras', value, 'Group them by channel, as in {"algolia": {"brand": "Acme"}}.');
}

/** PostgreSQL folds `salePrice` to lower case, and columns are usually named `sale_price`. */
function fieldsOf(payload: Record<string, unknown>): Partial<Record<Field, unknown>> {
  const fields: Partial<Record<Field, unknown>> = {};
  for (const name in payload) {
    const field = FIELD_BY_SPELLING.get(name.toLowerCase().replace(/[_ -]/g, ''));
    if (field && (name === field || !(field in payload))) fields[field] = payload[name];
  }
  return fields;
}

/**
 * A payload as a product, or a RefloatError that names the field at fault. Other fields are ignored.
 *
 * @example readProduct({ sku: 'MUG', price: '19.90', sale_price: null }) // { sku: 'MUG', price: 19.9, salePrice: null }
 */
export function readProduct(payload: unknown): Product {
  if (!isRecord(payload)) return refuse('product', payload, 'Send one JSON object with a sku.');
  const { sku, name, price, salePrice, stock, description, images, extras } = fieldsOf(payload);
  if (isBlank(sku)) throw new RefloatError('invalid_product', 'The product has no sku.');
  if (price !== undefined && isBlank(price)) {
    throw new RefloatError('invalid_product', "The price is empty. Set it, or leave it out to keep the channel's.");
  }
  const product: Product = { sku: readText('sku', sku).trim() };
  if (!isBlank(name)) product.name = readText('name', name).trim();
  if (price !== undefined) product.price = readAmount('price', price);
  // Catalogues write "no sale" as 0, and nobody means to give the product away.
  if (salePrice !== undefined) product.salePrice = (!isBlank(salePrice) && readAmount('salePrice', salePrice)) || null;
  if (!isBlank(stock)) product.stock = readStock(stock);
  if (description !== undefined && description !== null) product.description = readText('description', description);
  if (!isBlank(images)) product.images = readImages(images);
  if (!isBlank(extras)) product.extras = readExtras(extras);
  return product;
}

/** Why a channel cannot create this product, if it lacks one of `fields`. */
export function lackOf(product: Product, fields: readonly Field[]): string | undefined {
  const lacking = fields.filter((field) => product[field] === undefined);
  return lacking.length > 0 ? `${product.sku} is new here, and has no ${lacking.join(' and no ')}.` : undefined;
}
