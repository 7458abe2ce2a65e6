import type { Answer, Seen } from '../support/http.ts';

const SELLER = '/rest/V1/mpapi/sellers/me';

/**
 * TiendaNaranja as sellers describe it. Writes wait in a queue, where no look-up finds them, and a repeated create
 * makes SKU-1. The queue moves on once `slowness` further requests have come, unless it `isStalled`.
 */
export function fakeTiendaNaranja() {
  const products = new Map<string, object>();
  const bySku = new Map<string, object>();
  const processes = new Map();
  const tokens = new Set<string>();
  const queue = [];
  let requests = 0;
  const fake = {
    answer,
    products,
    bySku,
    processes,
    tokens,
    refused: new Map<string, string>(),
    slowness: 2,
    isStalled: false,
    creates: 0,
  };

  function save({ entity_id, quantity_and_stock_status, product_gallery, product_gallery_mode, ...fields }) {
    let product = products.get(entity_id);
    if (entity_id && !product) return { error: 1, message: 'El producto no existe' };
    const message = fake.refused.get(product?.sku ?? fields.sku);
    if (message) return { error: 1, message };
    if (!product) {
      let sku = fields.sku;
      for (let copy = 1; bySku.has(sku); copy++) sku = `${fields.sku}-${copy}`;
      product = {
        entity_id: String(1_400_000 + requests + products.size * 1e7),
        price: '0',
        qty: '0',
        gallery: [],
        downloads: 0,
      };
      fields.sku = sku;
      products.set(product.entity_id, product);
      bySku.set(sku, product);
    }
    Object.assign(product, fields, quantity_and_stock_status);
    if (product_gallery && product_gallery_mode !== 'noop') {
      product.gallery = product_gallery_mode === 'replace' ? product_gallery : [...product.gallery, ...product_gallery];
      product.downloads += product_gallery.length;
    }
    return { error: 0, product_id: product.entity_id, message: 'Producto editado con éxito' };
  }

  function work() {
    while (!fake.isStalled && queue[0]?.at + fake.slowness < requests) {
      const { process, product } = queue.shift();
      const data = { ...save(product), sku: 'unknown' };
      // A failure can also come as `completed`, with the error inside.
      Object.assign(process, { status: data.error && requests % 2 ? 'error' : 'completed', data });
    }
  }

  function addProduct({ product }) {
    if (!product.entity_id && !product.name) return { error: 1, message: 'El nombre es obligatorio' };
    if (!product.entity_id) fake.creates++;
    const process = { error: 0, process_id: `mpapi_product_${requests}.2137`, status: 'queued', data: { sku: 'N/A' } };
    processes.set(process.process_id, process);
    queue.push({ at: requests, process, product });
    return { error: 0, message: 'Producto en cola para procesamiento', process_id: process.process_id };
  }

  /** Past the end, the last page comes again. */
  function page(query: URLSearchParams) {
    const size = Math.min(300, Number(query.get('searchCriteria[pageSize]')));
    const number = Math.min(Number(query.get('searchCriteria[currentPage]')), Math.ceil(products.size / size));
    return { total_count: products.size, items: [...products.values()].slice((number - 1) * size, number * size) };
  }

  function inMagentoForm({ entity_id, sku, name, price, special_price, qty }) {
    const custom_attributes = special_price
      ? [{ attribute_code: 'special_price', value: `${special_price}.000000` }]
      : [];
    return {
      id: Number(entity_id),
      sku,
      name,
      price: Number(price),
      custom_attributes,
      extension_attributes: { stock_item: { qty: Number(qty) } },
    };
  }

  function answer({ url, headers, text }: Seen): Answer {
    requests++;
    work();
    const path = url.pathname;
    // Apache's own answer, unless AllowEncodedSlashes is on.
    if (/%2F|%5C/i.test(path)) return { status: 404, body: '<h1>Not Found</h1>' };
    const last = decodeURIComponent(path.split('/').at(-1));
    if (path === '/rest/V1/integration/customer/token') {
      const { username, password } = JSON.parse(text);
      if (username !== 'shop@example.com' || password !== 'tn-password') {
        return { status: 401, body: { message: 'The account sign-in was incorrect' } };
      }
      tokens.add(`token-${requests}`);
      return { body: `"token-${requests}"` };
    }
    if (!tokens.has(headers.authorization?.replace('Bearer ', ''))) {
      return { status: 401, body: { message: "The consumer isn't authorized to access %resources." } };
    }
    if (path === `${SELLER}/addproduct`) return { body: [addProduct(JSON.parse(text))] };
    if (path === `${SELLER}/product`) return { body: [page(url.searchParams)] };
    if (path.startsWith(`${SELLER}/product-status/`))
      return { body: [processes.get(last) ?? { error: 1, message: 'Proceso no encontrado' }] };
    if (path.startsWith('/rest/V1/products/') && bySku.has(last)) return { body: inMagentoForm(bySku.get(last)) };
    return { status: 404, body: { message: "The product that was requested doesn't exist." } };
  }

  return fake;
}
