// What one would write without Refloat: Fastify checks the signature, a queue stores the order, undici delivers it.
import { createHmac, timingSafeEqual } from 'node:crypto';
import Fastify from 'fastify';
import { Pool } from 'undici';
import { mapped, passes } from '../support/mapping.mjs';

const { contestant, store, secret, destination, delivers, maps } = JSON.parse(process.argv[2]);
const queue = await (await import(`./${contestant}.mjs`)).open(store);
const pool = new Pool(destination, { connections: 64 });

async function deliver(order) {
  const headers = { 'content-type': 'application/json', 'idempotency-key': order.id };
  const { statusCode, body } = await pool.request({
    method: 'POST',
    path: '/invoices',
    headers,
    body: JSON.stringify(maps ? mapped(order) : order),
  });
  await body.dump();
  if (statusCode >= 300) throw new Error(`HTTP ${statusCode}`);
}

const server = Fastify();
server.addContentTypeParser('application/json', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
server.post('/hooks/shop', async ({ body, headers }, reply) => {
  const given = Buffer.from(headers['x-wc-webhook-signature'] ?? '', 'base64');
  const expected = createHmac('sha256', secret).update(body).digest();
  if (given.length !== expected.length || !timingSafeEqual(given, expected)) return reply.code(401).send();
  const order = JSON.parse(body);
  if (!maps || passes(order)) await queue.add(order);
  return { accepted: true };
});

if (delivers) await queue.work(deliver, { concurrency: 64 });
console.log(JSON.stringify({ listen: await server.listen({ host: '127.0.0.1', port: 0 }) }));
