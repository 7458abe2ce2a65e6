import { createHmac, randomUUID } from 'node:crypto';
import { order } from './figures.mjs';
import { answerAll, post } from './wire.mjs';

export const SECRET = 'bench0secret0of0the0shop';

export function signedWebhooks(count) {
  return Array.from({ length: count }, () => {
    const body = JSON.stringify(order(randomUUID()));
    const headers = {
      'content-type': 'application/json',
      'x-wc-webhook-topic': 'order.created',
      'x-wc-webhook-signature': createHmac('sha256', SECRET).update(body).digest('base64'),
    };
    return post('/hooks/shop', headers, body);
  });
}

/** Answers 200 to everything, and counts distinct idempotency keys. */
export async function startDestination() {
  const keys = new Set();
  let goal;
  const server = await answerAll(
    0,
    () => 'HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n{}',
    (head) => {
      keys.add(/idempotency-key: (.*)/i.exec(head)?.[1]);
      if (keys.size === goal?.count) goal.resolve();
    },
  );
  return {
    ...server,
    received: (count) => new Promise((resolve) => (keys.size >= count ? resolve() : (goal = { count, resolve }))),
  };
}
