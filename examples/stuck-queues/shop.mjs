// The two things that every job depends on: a view that is built whole for each product, and a slow price service.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';

const PRODUCTS = 300;
const SLOW_VIEW_MS = 30;
const PRICE_DELAY_MS = 400;

const VIEW = (where) => `
  SELECT i.id, i.name, SUM(s.units) AS stock
  FROM incident_items i JOIN incident_stock s ON s.item_id = i.id ${where}
  GROUP BY i.sku`;

/** The filter stands outside the GROUP BY. */
export const SLOW_QUERY = 'SELECT * FROM product_item_view WHERE id = {key}';
/** The same rows, with the filter inside. */
export const SCOPED_QUERY = VIEW('WHERE i.id = {key}');

async function bestTime(work) {
  let best = Infinity;
  for (let run = 0; run < 3; run++) {
    const startedAt = performance.now();
    await work();
    best = Math.min(best, performance.now() - startedAt);
  }
  return best;
}

/** Adds stock movements until the view is slow on this machine too. */
export async function createCatalogue(database, slowViewMs = SLOW_VIEW_MS) {
  await database.query('CREATE TABLE incident_items (id INT PRIMARY KEY, sku VARCHAR(20) UNIQUE, name VARCHAR(60))');
  await database.query('CREATE TABLE incident_stock (item_id INT, units INT, INDEX (item_id, units))');
  await database.query(`CREATE VIEW product_item_view AS ${VIEW('')}`);
  const ids = Array.from({ length: PRODUCTS }, (_, at) => at + 1);
  await database.query('INSERT INTO incident_items VALUES ?', [ids.map((id) => [id, `SKU-${id}`, `Product ${id}`])]);
  for (let ms = 0; ms < slowViewMs;) {
    await database.query(
      'INSERT INTO incident_stock SELECT i.id, i.id % 7 FROM incident_items i, incident_items j WHERE j.id <= 50',
    );
    await database.query('ANALYZE TABLE incident_items, incident_stock');
    ms = await bestTime(() => database.execute(SLOW_QUERY.replace('{key}', '?'), [1]));
  }
  return {
    ids,
    async drop() {
      await database.query('DROP VIEW product_item_view');
      await database.query('DROP TABLE incident_items, incident_stock');
    },
  };
}

/** `/prices?ids=1,2` gives those products, and `/prices` gives all. Every request takes the same time. */
export async function startPriceService(ids) {
  const service = { requests: 0 };
  const server = createServer(async (request, response) => {
    service.requests++;
    await delay(PRICE_DELAY_MS);
    const asked = new URL(request.url, 'http://prices').searchParams.get('ids')?.split(',').map(Number) ?? ids;
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ prices: asked.map((id) => ({ id, price: id * 10, salePrice: id * 9 })) }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  return Object.assign(service, { url: `http://127.0.0.1:${server.address().port}/prices`, close });
}
