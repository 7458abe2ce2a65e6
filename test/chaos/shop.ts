import { createHmac } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { Agent, request } from 'undici';
import { seeded } from './random.ts';

export const SECRET = 'chaos-shop-secret';
const SHARES = { invoices: 0.5, payments: 0.2, emails: 0.1, stock: 0.2 };
const PRODUCTS = 300;
const MOST_IN_FLIGHT = 256;
const TICK_MS = 20;

/** Sends signed webhooks, each until it is answered 200 and some twice, and remembers what was acknowledged. */
export function createShop(seed: number, addresses: () => string[]) {
  const content = seeded(seed, 'shop');
  const routing = seeded(seed, 'routing');
  const dispatcher = new Agent({ headersTimeout: 3000 });
  /** By flow and key: the highest version, or undefined where there are none. */
  const acknowledged = Object.fromEntries(Object.keys(SHARES).map((flow) => [flow, new Map<string, number>()]));
  const inFlight = new Set<Promise<void>>();
  const shop = {
    acknowledged,
    sent: 0,
    answers: {} as Record<string, number>,
    isOpen: true,
    trade,
    restock,
    list,
    close,
  };

  async function post(flow: string, body: string) {
    const headers = {
      'content-type': 'application/json',
      'x-wc-webhook-topic': 'order.created',
      'x-wc-webhook-signature': createHmac('sha256', SECRET).update(body).digest('base64'),
    };
    let answer = 'none';
    try {
      const url = `${routing.pick(addresses())}/hooks/${flow}`;
      const reply = await request(url, { method: 'POST', headers, body, dispatcher });
      await reply.body.dump();
      answer = String(reply.statusCode);
    } catch {
      // The server was killed, frozen or not there.
    }
    shop.answers[answer] = (shop.answers[answer] ?? 0) + 1;
    return answer === '200';
  }

  async function send(number: number, flow: string, product: number) {
    const event = flow === 'stock' ? { id: `sku-${product}`, version: number } : { id: `order-${number}` };
    const body = JSON.stringify({ ...event, note: 'x'.repeat(content.between(50, 900)) });
    if (content.next() < 0.02) void post(flow, body);
    while (!(await post(flow, body))) {
      if (dispatcher.destroyed) return;
      await delay(routing.between(50, 300));
    }
    acknowledged[flow].set(event.id, event.version && Math.max(number, acknowledged[flow].get(event.id) ?? 0));
  }

  function begin(flow = content.among(SHARES) ?? 'invoices', product = content.between(1, PRODUCTS)) {
    const sending = send(++shop.sent, flow, product).then(() => void inFlight.delete(sending));
    inFlight.add(sending);
  }

  /** A new version of every product at once. */
  function restock() {
    for (let product = 1; product <= PRODUCTS; product++) begin('stock', product);
  }

  /** Resolves once the shop has been shut, has sent at least `events`, and has had them all acknowledged. */
  async function trade(perSecond: number, events = 0) {
    for (let due = 0, last = performance.now(); (shop.isOpen || shop.sent < events) && !dispatcher.destroyed;) {
      await delay(TICK_MS);
      const now = performance.now();
      due = Math.min(perSecond, due + ((now - last) * perSecond) / 1000);
      last = now;
      for (; due >= 1 && inFlight.size < MOST_IN_FLIGHT; due--) begin();
    }
    await Promise.all(inFlight);
  }

  function list(flow: string) {
    return [...acknowledged[flow]].map(([id, version]) => ({ id, version }));
  }

  function close() {
    return dispatcher.destroy();
  }

  return shop;
}
