import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { testApp } from '../support/app.ts';

const SECRET = 'webhook-secret';
const error = (code) => ({ code, message: 'Sorry, you cannot view this resource.', data: { status: 401 } });
const ORDER = { id: 501, status: 'completed' };

async function open() {
  const app = await testApp({
    sources: { shop: { webhook: { provider: 'woocommerce', secret: SECRET } } },
    flows: {
      invoices: { from: 'shop', key: 'body.id', filter: "body.status = 'completed'", idempotency: 'key', handler() {} },
    },
  });
  async function send(content, topic = 'order.updated') {
    const signature = createHmac('sha256', SECRET).update(JSON.stringify(content)).digest('base64');
    const headers = { 'x-wc-webhook-signature': signature, 'x-wc-webhook-topic': topic, 'x-wc-webhook-id': '7' };
    expect((await app.post('shop', content, headers)).status).toBe(200);
    await app.advance('15s');
  }
  const finding = async (code = 'sender-errors') => (await app.doctor.examine()).find((each) => each.code === code);
  return { app, send, finding };
}

test("an error in place of an order is a finding until that topic's next event, and leaves a gap", async () => {
  const { app, send, finding } = await open();
  await send(ORDER);
  await send(error('woocommerce_rest_cannot_view'));
  await send({ id: 9 }, 'product.updated');
  await app.advance('3h');
  expect(await finding()).toMatchObject({
    severity: 'critical',
    flows: ['invoices'],
    evidence: expect.stringContaining('webhook 7 says "Sorry, you cannot view this resource."'),
    advice: expect.stringContaining('add the webhook again'),
  });

  await send({ ...ORDER, id: 503 });
  expect(await finding()).toBeUndefined();
  expect(await finding('gap-open')).toMatchObject({ evidence: expect.stringContaining('errors in place of events') });
});

test('an API that a plugin blocks has other advice', async () => {
  const { send, finding } = await open();
  await send(error('rest_no_route'));
  expect((await finding()).advice).toContain('/wc/v3');
});

test('a coupon, and an order that was deleted before its turn, are no sign of trouble', async () => {
  const { send, finding } = await open();
  await send({ id: 3, code: 'summer', message: 'Hello' }, 'coupon.updated');
  await send(error('woocommerce_rest_shop_order_invalid_id'));
  expect(await finding()).toBeUndefined();
});
