import { digestOf } from '../../core/key.ts';
import type { Product } from '../channels/product.ts';
import { type Listing, type Price, isOnlyVariant, isPlainPrice } from './catalog.ts';
import type { Shop } from './shop.ts';

/** The names that Medusa's own dashboard gives a product without options. */
const OPTION = { title: 'Default option', values: ['Default option value'] };
const LONGEST_SLUG = 80;

function slugOf(text: string): string {
  const words = text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .slice(0, LONGEST_SLUG)
    .match(/[a-z0-9]+/g);
  return words?.join('-') ?? '';
}

/** Handles are unique, and names are not. */
function handleOf({ sku, name = '' }: Product): string {
  const slug = slugOf(sku);
  return [slugOf(name), slug, slug.toUpperCase() !== sku && digestOf(sku).slice(0, 6)].filter(Boolean).join('-');
}

/** Extras cannot carry `variants`, which would replace the product's, or point the write at another product. */
function extrasOf(product: Product): Record<string, unknown> {
  const { id, variants, options, ...extras } = product.extras?.medusa ?? {};
  return extras;
}

export function newProduct(product: Product, currency: string, shop: Shop): object {
  const { sku, name, price, stock, description, images } = product;
  const variant = {
    sku,
    title: name,
    options: { [OPTION.title]: OPTION.values[0] },
    prices: [{ currency_code: currency, amount: price }],
    // A managed variant with no stock level cannot be bought.
    manage_inventory: stock !== undefined,
  };
  return {
    title: name,
    handle: handleOf(product),
    status: 'published',
    description,
    images: images?.map((url) => ({ url })),
    sales_channels: shop.salesChannelId && [{ id: shop.salesChannelId }],
    shipping_profile_id: shop.shippingProfileId,
    ...extrasOf(product),
    options: [OPTION],
    variants: [variant],
  };
}

/** `prices` replaces all of a variant's, so the other currencies, regions and quantities go back as they came. */
function pricesWith(amount: number | undefined, currency: string, prices: readonly Price[]): object[] | undefined {
  const current = prices.find((price) => isPlainPrice(price, currency));
  if (amount === undefined || amount === current?.amount) return undefined;
  const others = prices.filter((price) => price !== current);
  return [
    ...others.map(({ id, currency_code, amount, min_quantity, max_quantity, rules }) => {
      return { id, currency_code, amount, min_quantity, max_quantity, rules };
    }),
    { id: current?.id, currency_code: currency, amount },
  ];
}

const ifChanged = <T>(wanted: T | undefined, current: unknown) => (wanted === current ? undefined : wanted);

function updateOf(id: string, fields: object): object | undefined {
  return Object.values(fields).some((value) => value !== undefined) ? { id, ...fields } : undefined;
}

/** Undefined if the variant is already as wanted. */
export function variantUpdate(product: Product, listing: Listing, currency: string): object | undefined {
  const { parent, variant } = listing;
  const followsName = !isOnlyVariant(listing) || variant.title === parent.title;
  return updateOf(variant.id, {
    title: followsName ? ifChanged(product.name, variant.title) : undefined,
    prices: pricesWith(product.price, currency, variant.prices ?? []),
    manage_inventory: product.stock === undefined ? undefined : ifChanged(true, variant.manage_inventory),
  });
}

/** For a product with one variant. Undefined if it is already as wanted. */
export function productUpdate(product: Product, listing: Listing, currency: string): object | undefined {
  const { id, title, description, images: current = [] } = listing.parent;
  const { images } = product;
  const variant = variantUpdate(product, listing, currency);
  return updateOf(id, {
    title: ifChanged(product.name, title),
    description: ifChanged(product.description, description),
    ...(images &&
      images.join() !== current.map(({ url }) => url).join() && {
        images: [...new Set(images)].map((url) => ({ id: current.find((image) => image.url === url)?.id, url })),
        thumbnail: images[0] ?? null,
      }),
    ...extrasOf(product),
    variants: variant && [variant],
  });
}
