import { createHmac } from 'node:crypto';
import type { Seen } from '../support/http.ts';

const CREDENTIALS = { key: 'ck_test_key', secret: 'cs_test_secret' };

const error = (status, code, message, data = {}) => ({ code, message, data: { status, ...data } });
const refuse = (...details) => ({ status: details[0], body: error(...details) });
const rfc3986 = (text) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`);
export const gmt = (time) => new Date(time).toISOString().slice(0, 19);

const withoutTags = (text) => text.replace(/<[^<>]*>/g, '').replaceAll('<', '&lt;');
/** What becomes of a SKU, and of a whole filter of them. */
const asTextField = (text) =>
  withoutTags(text)
    .replace(/%[\da-f]{2}/gi, '')
    .replace(/[ \t\r\n]+/g, ' ')
    .trim();
/** A name is HTML, and loses its backslashes and control characters. */
const asTitle = (text) =>
  withoutTags(text.replace(/&(?!#?\w+;)/g, '&amp;'))
    .replaceAll('>', '&gt;')
    .replace(/\\|(?![\t\r\n])\p{Cc}/gu, '')
    .trim();
/** The database compares without regard to case and accents. */
const collated = (sku) => sku.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase().replaceAll('ß', 'ss');

/** A WooCommerce shop's REST API with its traps, held to the real one by test/real/woocommerce-cases.ts. `answer` handles one request, and needs no test runner. */
function wooShop() {
  const nonces = new Set();
  const bySku = new Map();
  let lastId = 0;

  const shop = {
    ...CREDENTIALS,
    /** Products and variations by id. */
    products: new Map(),
    orders: [],
    webhooks: [],
    downloads: [],
    /** SKUs that the shop refuses to save, and those that only its lookup table still holds. */
    refused: new Set(),
    orphans: new Set(),
    settings: {
      utcOffsetHours: 2,
      timezone: 'Europe/Madrid',
      batchLimit: 100,
      skus: true,
      manageStock: true,
      plainPermalinks: false,
      readOnly: false,
      dropsAuthHeader: false,
    },
    /** Runs before each request. What it returns is the answer. */
    before: undefined,

    addProduct(fields) {
      const blank = {
        type: 'simple',
        parent_id: 0,
        status: 'publish',
        sku: '',
        name: 'Product',
        regular_price: '',
        sale_price: '',
      };
      const product = {
        ...blank,
        manage_stock: false,
        stock_quantity: null,
        images: [],
        meta_data: [],
        date_modified_gmt: gmt(Date.now()),
        ...fields,
        id: ++lastId,
      };
      shop.products.set(product.id, product);
      const sku = collated(product.sku);
      if (sku) bySku.set(sku, [...(bySku.get(sku) ?? []), product]);
      return product;
    },
    addOrder(created: number, fields = {}) {
      const order = {
        id: ++lastId,
        status: 'processing',
        total: '10.50',
        date_created_gmt: gmt(created),
        date_modified_gmt: gmt(created),
        ...fields,
      };
      shop.orders.push(order);
      return order;
    },
    product: (sku) => holders(sku)[0],
    /** In the shape that every channel shares. */
    stored: () =>
      [...shop.products.values()].map(({ sku, name, regular_price, sale_price, stock_quantity }) => ({
        sku,
        name,
        stock: stock_quantity ?? undefined,
        price: regular_price === '' ? undefined : Number(regular_price),
        salePrice: sale_price === '' ? null : Number(sale_price),
      })),
    answer,
  };

  const isTrashed = ({ status }) => status === 'trash';
  const holders = (sku) => (bySku.get(collated(sku)) ?? []).filter(({ id }) => shop.products.has(id));

  function refuseAuth({ method, url, headers }: Seen) {
    const query = Object.fromEntries(url.searchParams);
    const isSsl = headers['x-forwarded-proto'] === 'https';
    const basic = shop.settings.dropsAuthHeader ? '' : atob(headers.authorization?.slice(6) ?? '');
    const [key, secret] = query.consumer_key ? [query.consumer_key, query.consumer_secret] : basic.split(':');
    const denied = (message) => refuse(401, 'woocommerce_rest_authentication_error', message);
    if (isSsl && key === shop.key) {
      if (secret !== shop.secret) return denied('Consumer secret is invalid.');
    } else if (query.oauth_signature) {
      const { oauth_signature: signature, ...signed } = query;
      const pairs = Object.keys(signed)
        .sort()
        .map((name) => rfc3986(`${rfc3986(name)}=${rfc3986(signed[name])}`));
      const base = `${method}&${rfc3986(`${isSsl ? 'https' : 'http'}://${url.host}${url.pathname}`)}&${pairs.join('%26')}`;
      const algorithm = query.oauth_signature_method.slice(5).toLowerCase();
      if (query.oauth_consumer_key !== shop.key) return denied('Consumer key is invalid.');
      if (createHmac(algorithm, `${shop.secret}&`).update(base).digest('base64') !== signature)
        return denied('Invalid signature.');
      if (Math.abs(query.oauth_timestamp - Date.now() / 1000) > 900) return denied('Invalid timestamp.');
      if (nonces.size === nonces.add(query.oauth_nonce).size)
        return denied('Invalid nonce - nonce has already been used.');
    } else {
      return refuse(401, 'woocommerce_rest_cannot_view', 'Sorry, you cannot list resources.');
    }
    if (method !== 'GET' && shop.settings.readOnly)
      return denied('The API key provided does not have write permissions.');
  }

  function list(records, query) {
    // A zone suffix, or a missing dates_are_gmt, shifts the window by the shop's offset.
    const offsetMs = shop.settings.utcOffsetHours * 3_600_000;
    // WordPress takes a bound through the shop's zone, which moves a time that its clocks skip.
    const inShopZone = (text) =>
      Temporal.PlainDateTime.from(text).toZonedDateTime(shop.settings.timezone).toPlainDateTime().toString();
    const bound = (text) =>
      gmt(
        text.endsWith('Z')
          ? Date.parse(text) + offsetMs
          : Date.parse(`${inShopZone(text)}Z`) - (query.dates_are_gmt === 'true' ? 0 : offsetMs),
      );
    let rows = records;
    for (const [prefix, field] of [
      ['', 'date_created_gmt'],
      ['modified_', 'date_modified_gmt'],
    ]) {
      const [after, before] = [query[`${prefix}after`], query[`${prefix}before`]].map((text) => text && bound(text));
      if (after || before)
        rows = rows.filter((row) => (!after || row[field] > after) && (!before || row[field] < before));
    }
    const { status = 'any' } = query;
    rows = rows.filter((row) => (status === 'any' ? !isTrashed(row) : status.split(',').includes(row.status)));
    // Sorted by date, records that share a second come in no fixed order.
    rows = rows.toSorted(query.orderby === 'id' ? (a, b) => a.id - b.id : () => Math.random() - 0.5);
    if (query.order !== 'asc') rows.reverse();
    const size = Number(query.per_page ?? 10);
    if (size > 100) return refuse(400, 'rest_invalid_param', 'Invalid parameter(s): per_page');
    const start = (Number(query.page ?? 1) - 1) * size;
    const fields = query._fields?.split(',');
    const trim = (row) => (fields ? Object.fromEntries(fields.map((field) => [field, row[field]])) : row);
    const headers = { 'x-wp-total': String(rows.length), 'x-wp-totalpages': String(Math.ceil(rows.length / size)) };
    return {
      headers,
      body: rows
        .slice(start, start + size)
        .map(shown)
        .map(trim),
    };
  }

  function shown(stored) {
    const row = stored.manage_stock && !shop.settings.manageStock ? { ...stored, manage_stock: false } : stored;
    if (row.type !== 'variation') return row;
    const parent = shop.products.get(row.parent_id);
    return { ...row, sku: row.sku || parent.sku, name: `${parent.name} - ${row.attributes?.[0]?.option}` };
  }

  function findProducts(query) {
    const sku = asTextField(query.sku ?? '');
    if (!sku || sku === '0' || !shop.settings.skus)
      return [...shop.products.values()].filter(({ type }) => type !== 'variation');
    return [...new Set([...sku.split(','), sku].flatMap(holders))];
  }

  function save(item, parentId, isNew) {
    const { id, images = item.image && [item.image], meta_data = [], image, sku: given = '', ...fields } = item;
    const sku = asTextField(given);
    let product = isNew ? undefined : shop.products.get(id);
    const fail = (...details) => ({ id: id ?? 0, error: error(...details) });
    if (!isNew && !product) return fail(400, 'woocommerce_rest_product_invalid_id', 'Invalid ID.');
    if (product && product.parent_id !== parentId)
      return fail(
        404,
        'woocommerce_rest_invalid_product_id',
        'To manipulate product variations you should use the variations endpoint.',
      );
    // The lookup table, which keeps SKUs unique, holds 100 characters of each.
    const rivals = sku === '0' || sku.length > 100 ? [] : holders(sku).filter((other) => other !== product);
    const holder = !/['"\\]/.test(sku) && rivals.find((other) => !isTrashed(other));
    if (holder)
      return fail(400, 'product_invalid_sku', 'Invalid or duplicated SKU.', {
        resource_id: holder.id,
        unique_sku: `${item.sku}-1`,
      });
    if (!parentId && (rivals.length > 0 || shop.orphans.has(sku)))
      return fail(400, 'woocommerce_rest_product_not_created', 'The SKU is already present in the lookup table');
    if (shop.refused.has(item.sku ?? product.sku))
      return fail(400, 'woocommerce_product_image_upload_error', 'Error getting remote image.');
    if (['regular_price', 'sale_price'].some((field) => typeof (item[field] ?? '') !== 'string'))
      return fail(400, 'rest_invalid_param', 'A price is not of type string.');

    product ??= shop.addProduct({ sku, ...(parentId && { type: 'variation', parent_id: parentId }) });
    // The quantity that was there stays, and is still shown.
    if (!shop.settings.manageStock) for (const field of ['manage_stock', 'stock_quantity']) delete fields[field];
    Object.assign(product, fields, { date_modified_gmt: gmt(Date.now()) });
    product.name = asTitle(product.name);
    if (product.type === 'variable') product.regular_price = '';
    if (Number(product.sale_price) >= Number(product.regular_price)) product.sale_price = '';
    if (!product.manage_stock) product.stock_quantity = null;
    if (images)
      product.images = images
        .filter(({ src }) => src)
        .map(({ src }) => ({ id: shop.downloads.push(src), src: 'https://shop.example/copy.jpg' }));
    product.meta_data = [
      ...product.meta_data.filter(({ key }) => !meta_data.some((note) => note.key === key)),
      ...meta_data,
    ];
    return structuredClone(shown(product));
  }

  function batch({ create, update }, parentId) {
    const limit = shop.settings.batchLimit;
    if ((create?.length ?? 0) + (update?.length ?? 0) > limit) {
      return refuse(
        413,
        'woocommerce_rest_request_entity_too_large',
        `Unable to accept more than ${limit} items for this request.`,
      );
    }
    return {
      body: {
        create: create?.map((item) => save(item, parentId, true)),
        update: update?.map((item) => save(item, parentId, false)),
      },
    };
  }

  function answer(seen: Seen) {
    const early = shop.before?.(seen);
    if (early) return early;
    if (seen.url.href.length > 8190) return { status: 414, body: 'Request-URI Too Long' };
    const path = /^\/wp-json\/wc\/v3\/(.*)$/.exec(seen.url.pathname)?.[1];
    if (path === undefined) return { status: 404, body: '<h1>Not Found</h1>' };
    if (shop.settings.plainPermalinks) {
      const location = `${seen.url.origin}${seen.url.pathname}/${seen.url.search}`;
      return seen.method === 'GET' ? { status: 301, headers: { location } } : { body: '<html>The home page</html>' };
    }
    const refusal = refuseAuth(seen);
    if (refusal) return refusal;

    const query = Object.fromEntries(seen.url.searchParams);
    const id = Number(/\d+/.exec(path)?.[0] ?? 0);
    switch (`${seen.method} ${path.replace(/\d+/, ':id')}`) {
      case 'GET orders':
        return list(shop.orders, query);
      case 'GET webhooks':
        return list(shop.webhooks, query);
      case 'PUT webhooks/:id':
        return {
          body: Object.assign(
            shop.webhooks.find((hook) => hook.id === id),
            JSON.parse(seen.text),
          ),
        };
      case 'GET products':
        return list(findProducts(query), query);
      case 'GET products/:id/variations':
        return list(
          [...shop.products.values()].filter((row) => row.parent_id === id),
          query,
        );
      case 'POST products/batch':
      case 'POST products/:id/variations/batch':
        return batch(JSON.parse(seen.text), id);
      default:
        return refuse(404, 'rest_no_route', 'No route was found matching the URL and request method.');
    }
  }

  return shop;
}

/** A running shop, and the `options` that reach it. Outside vitest, pass a `serve` of your own. */
export async function fakeWooCommerce(serve?) {
  const shop = wooShop();
  const { url, requests } = await (serve ?? (await import('../support/http.ts')).serveHttp)(shop.answer);
  return Object.assign(shop, { url, requests, options: { url, ...CREDENTIALS } });
}
