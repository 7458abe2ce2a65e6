import type { Answer, Seen } from '../support/http.ts';

const CREATE_FIELDS = ['title', 'subtitle', 'handle', 'status', 'description', 'images', 'thumbnail', 'options'].concat(
  ['variants', 'sales_channels', 'shipping_profile_id', 'metadata', 'weight'],
);
const UPDATE_FIELDS = [...CREATE_FIELDS.filter((field) => field !== 'options'), 'id'];
const MB = 1024 * 1024;

class Refusal extends Error {
  readonly status;
  readonly type;

  constructor(message, status = 400, type = 'invalid_data') {
    super(message);
    this.status = status;
    this.type = type;
  }
}

/** Medusa v2's admin and store APIs. test/real/medusa-cases.ts runs the same cases here and on the real one. */
export function fakeMedusa() {
  let serial = 0;
  const newId = (kind: string) => `${kind}_${String(++serial).padStart(26, '0')}`;
  const products = new Map();
  const variants = new Map();
  const bySku = new Map();
  const items = new Map();
  const handles = new Set();
  const priceLists = [];
  const locations = [];
  const regions = [];
  const keys = [
    { id: newId('apk'), token: 'sk_test', type: 'secret' },
    { id: newId('apk'), token: 'pk_test', type: 'publishable' },
  ];
  const fake = { answer, products, ignoresSkuFilter: false };

  const toPrice = (price) => ({
    min_quantity: null,
    max_quantity: null,
    rules: {},
    ...price,
    id: price.id ?? newId('price'),
  });
  const toImage = (image) => ({ ...image, id: image.id ?? newId('img') });

  function saveVariant(product, { id = newId('variant'), prices, ...fields }) {
    const variant = variants.get(id) ?? { id, product_id: product.id, manage_inventory: true, inventory_items: [] };
    // `prices` replaces every price, whatever its currency.
    Object.assign(variant, fields, prices && { prices: prices.map(toPrice) });
    if (variant.manage_inventory && variant.inventory_items.length === 0) {
      const inventory = { id: newId('iitem'), location_levels: [] };
      items.set(inventory.id, inventory);
      variant.inventory_items.push({ inventory_item_id: inventory.id, required_quantity: 1, inventory });
    }
    variants.set(id, variant);
    bySku.set(variant.sku, variant);
    return variant;
  }

  function saveProduct({ id = newId('prod'), variants: given, images, ...fields }) {
    const product = products.get(id) ?? { id, status: 'draft', description: null, images: [], variants: [] };
    Object.assign(product, fields, images && { images: images.map(toImage) });
    if (given) {
      // `variants` deletes those that it leaves out.
      for (const { sku } of product.variants) bySku.delete(sku);
      product.variants = given.map((variant) => saveVariant(product, variant));
    }
    handles.add(product.handle);
    return products.set(id, product).get(id);
  }

  function validate(product, known: string[]) {
    const unknown = Object.keys(product).find((field) => !known.includes(field));
    if (unknown) throw new Refusal(`Invalid request: Unrecognized fields: '${unknown}'`);
    if (JSON.stringify(product).includes('\\u0000'))
      throw new Refusal('An unknown error occurred.', 500, 'unknown_error');
    if (product.id) return;
    if (!product.title || !product.options) throw new Refusal("Invalid request: Field 'title' is required");
    if (!/^[a-z0-9]+(-[a-z0-9]+)*$/.test(product.handle))
      throw new Refusal(`Invalid product handle '${product.handle}'.`);
    if (handles.has(product.handle)) throw new Refusal(`Product with handle: ${product.handle}, already exists.`);
    const taken = product.variants.find(({ sku }) => bySku.has(sku));
    if (taken) throw new Refusal(`Product variant with sku: ${taken.sku}, already exists.`);
  }

  /** One bad item fails the whole request. */
  function batchProducts({ create = [], update = [] }) {
    for (const product of create) validate(product, CREATE_FIELDS);
    for (const product of update) validate(product, UPDATE_FIELDS);
    if (new Set(create.map(({ handle }) => handle)).size < create.length)
      throw new Refusal('Product handle already exists.');
    // The results are read again, in no particular order.
    return { created: create.map(saveProduct).reverse(), updated: update.map(saveProduct).reverse() };
  }

  function batchLevels({ create = [], update = [] }) {
    const levelOf = (wanted) =>
      items.get(wanted.inventory_item_id).location_levels.find((level) => level.location_id === wanted.location_id);
    if ([...create, ...update].some((level) => level.stocked_quantity < 0)) throw new Refusal('Invalid request');
    if (create.some(levelOf)) throw new Refusal('Inventory level already exists.');
    if (!update.every(levelOf)) throw new Refusal('Item is not stocked at location', 404, 'not_found');
    for (const level of create) items.get(level.inventory_item_id).location_levels.push(level);
    for (const level of update) Object.assign(levelOf(level), level);
    return {};
  }

  /** A second price for one variant is added beside the first. */
  function batchPrices(list, { create = [], update = [], delete: gone = [] }) {
    for (const price of [...create, ...update].map(toPrice)) {
      list.prices.set(price.id, { ...price, rules_count: 0, price_set: { variant: { id: price.variant_id } } });
    }
    for (const id of gone) list.prices.delete(id);
    return {};
  }

  function matching(query: URLSearchParams) {
    const skus = query.getAll('variants[sku]');
    if (skus.length === 0 || fake.ignoresSkuFilter) return [...products.values()];
    return [...new Set(skus.flatMap((sku) => products.get(bySku.get(sku)?.product_id) ?? []))];
  }

  function priced(variant, currency: string) {
    const original_amount = variant.prices.find(
      (price) => price.currency_code === currency && !price.min_quantity,
    )?.amount;
    if (original_amount === undefined) return { sku: variant.sku, calculated_price: null };
    const sales = priceLists
      .flatMap((list) => [...list.prices.values()])
      .filter((price) => price.variant_id === variant.id);
    const calculated_amount = Math.min(original_amount, ...sales.map(({ amount }) => amount));
    return { sku: variant.sku, calculated_price: { calculated_amount, original_amount, currency_code: currency } };
  }

  function route({ method, url, text }: Seen) {
    const query = url.searchParams;
    const body = text && JSON.parse(text);
    const page = (name, all) => {
      const offset = Number(query.get('offset'));
      return { [name]: all.slice(offset, offset + Number(query.get('limit') ?? 50)), count: all.length };
    };
    const add = (list, kind, fields) => list[list.push({ id: newId(kind), ...fields }) - 1];
    const id = /\w+_\d{26}/.exec(url.pathname)?.[0];
    const priceList = priceLists.find((list) => list.id === id);
    if (id?.startsWith('plist') && !priceList) throw new Refusal(`Price list ${id} was not found`, 404, 'not_found');
    switch (`${method} ${id ? url.pathname.replace(id, ':id') : url.pathname}`) {
      case 'GET /admin/stores':
        return page('stores', [{ id: 'store_1', default_sales_channel_id: 'sc_1', default_location_id: null }]);
      case 'GET /admin/shipping-profiles':
        return page('shipping_profiles', [{ id: 'sp_1', type: 'default' }]);
      case 'GET /admin/stock-locations':
        return page('stock_locations', locations);
      case 'POST /admin/stock-locations':
        return { stock_location: add(locations, 'sloc', body) };
      case 'POST /admin/regions':
        return { region: add(regions, 'reg', body) };
      case 'GET /admin/api-keys':
        return page(
          'api_keys',
          keys.filter(({ type }) => type === query.get('type')),
        );
      case 'POST /admin/api-keys':
        return { api_key: add(keys, 'apk', { ...body, token: newId('sk') }) };
      case 'POST /admin/api-keys/:id/revoke':
        return {
          api_key: Object.assign(
            keys.find((key) => key.id === id),
            { token: undefined },
          ),
        };
      case 'GET /admin/products':
        return page('products', matching(query));
      case 'POST /admin/products/batch':
        return batchProducts(body);
      case 'POST /admin/products/:id/variants/batch':
        return { updated: body.update.map((variant) => saveVariant(products.get(id), variant)) };
      case 'POST /admin/inventory-items/location-levels/batch':
        return batchLevels(body);
      case 'GET /admin/price-lists':
        return page(
          'price_lists',
          priceLists.filter(({ title }) => title.includes(query.get('q'))),
        );
      case 'POST /admin/price-lists':
        return { price_list: add(priceLists, 'plist', { ...body, prices: new Map() }) };
      case 'DELETE /admin/price-lists/:id':
        return { deleted: priceLists.splice(priceLists.indexOf(priceList), 1).length > 0 };
      case 'GET /admin/price-lists/:id/prices':
        return page('prices', [...priceList.prices.values()]);
      case 'POST /admin/price-lists/:id/prices/batch':
        return batchPrices(priceList, body);
      case 'GET /store/products': {
        const region = regions.find((each) => each.id === query.get('region_id'));
        if (!region) throw new Refusal('Missing required pricing context to calculate prices - region_id');
        const shown = matching(query).filter(({ status }) => status === 'published');
        return page(
          'products',
          shown.map((each) => ({ variants: each.variants.map((v) => priced(v, region.currency_code)) })),
        );
      }
      default:
        throw new Refusal(`Cannot ${method} ${url.pathname}`, 404, 'not_found');
    }
  }

  function answer(seen: Seen): Answer {
    const { url, headers, body } = seen;
    const holds = (type, token) => token && keys.some((key) => key.type === type && key.token === token);
    try {
      if (url.pathname.length + url.search.length > 8192) return { status: 414 };
      if (body.length > (url.pathname.endsWith('/batch') ? 2 * MB : MB / 10)) return { status: 413 };
      if (url.pathname.startsWith('/store/')) {
        if (!holds('publishable', headers['x-publishable-api-key'])) {
          throw new Refusal('A valid publishable key is required to proceed with the request', 400, 'not_allowed');
        }
      } else if (!holds('secret', /^Basic (.+)/.exec(headers.authorization)?.[1])) {
        return { status: 401, body: { message: 'Unauthorized' } };
      }
      return { body: route(seen) };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { status: error.status, body: { type: error.type, message: error.message } };
    }
  }

  return Object.assign(fake, { addLocation: (name: string) => locations.push({ id: newId('sloc'), name }) });
}
