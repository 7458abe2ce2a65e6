import Stripe from 'stripe';
import { expect, test } from 'vitest';
import { STRIPE_THROTTLED, fakeStripe } from '../../../test/fakes/stripe.ts';
import { createRole } from '../../../test/support/connector.ts';
import { calling, readAll, skippingClock } from '../../../test/support/listing.ts';

const START = 1_780_000_000_000;
const WINDOW = { from: START + 10_400, to: START + 259_000 };

async function open(options = {}) {
  const stripe = await fakeStripe();
  for (let second = 0; second < 300; second++) stripe.addEvent(START + second * 1000);
  return {
    stripe,
    reader: await createRole('stripe', 'reader', { ...stripe.options, ...options }, { clock: skippingClock() }),
  };
}

test("it lists what Stripe's own client lists, through a rate limit that arrives as a 400", async () => {
  const { stripe, reader } = await open();
  const client = new Stripe(stripe.apiKey, {
    host: '127.0.0.1',
    port: stripe.port,
    protocol: 'http',
    telemetry: false,
  });
  const created = { gte: START / 1000 + 10, lte: START / 1000 + 259 };
  const theirs = await client.events.list({ created, limit: 100 }).autoPagingToArray({ limit: 1000 });
  let refusals = 2;
  stripe.before = ({ url }) => url.searchParams.has('starting_after') && refusals-- > 0 && STRIPE_THROTTLED;
  expect(theirs).toHaveLength(250);
  expect(await readAll(reader, WINDOW)).toEqual(theirs);
});

test.each([
  ['charge.*', ['charge.failed', 'charge.refunded']],
  [
    ['charge.failed', 'payout.paid'],
    ['charge.failed', 'payout.paid'],
  ],
  [
    ['charge.re*', 'payout.paid'],
    ['charge.refunded', 'payout.paid'],
  ],
  [[...Array.from({ length: 20 }, (_, at) => `other.${at}`), 'payout.paid'], ['payout.paid']],
])('only the types that the endpoint gets are listed (%#)', async (types, expected) => {
  const { stripe, reader } = await open({ types });
  for (const type of ['charge.failed', 'charge.refunded', 'payout.paid']) stripe.addEvent(START, type);
  expect((await readAll(reader)).map(({ type }) => type).sort()).toEqual(expected);
});

test("a connected account's events are its own", async () => {
  const { stripe, reader } = await open({ account: 'acct_1' });
  const event = stripe.addEvent(START, 'invoice.paid', 'acct_1');
  expect(await readAll(reader)).toEqual([event]);
});

test.each([
  ['keeps failing', () => ({ status: 500 }), /page 2: .*after 5 tries/],
  ['has no list', () => ({ body: { has_more: false } }), /page 2: .*not a list/],
  ['repeats', (events) => ({ body: { data: [events[200]], has_more: false } }), /page 2: Record evt_200 came twice/],
  ['leaves the window', (events) => ({ body: { data: [events[0]], has_more: false } }), /page 2: .*outside the window/],
  ['never ends', () => ({ body: { data: [], has_more: true } }), /page 2: .*more follow/],
])('a page that %s stops the read', async (_, answer, message) => {
  const { stripe, reader } = await open();
  stripe.before = ({ url }) => url.searchParams.has('starting_after') && answer(stripe.events);
  await expect(readAll(reader, WINDOW)).rejects.toThrow(message);
});

test('a wrong key is reported without being quoted, and a signing secret is not taken for a key', async () => {
  const { stripe, reader } = await open();
  await calling(reader.checkConnection);
  stripe.apiKey = 'rk_test_rolled';
  await expect(calling(reader.checkConnection)).rejects.toThrow(/401.*Invalid API Key provided: Bearer \[secret\]/);
  await expect(open({ apiKey: 'whsec_abc' })).rejects.toThrow(/restricted/);
});
