import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import type { Outcome } from '../core/outcome.ts';
import type { HttpReply } from '../core/ports/http.ts';
import type { Product } from '../connectors/channels/product.ts';
import { ChannelRun, type ChannelSubject } from './channel-contract-run.ts';

export type { ChannelSubject };

const TOO_MANY_REQUESTS: HttpReply = {
  status: 429,
  statusText: 'Too Many Requests',
  headers: { 'retry-after': '1' },
  truncated: false,
  body: Buffer.from('{}'),
  text: () => '{}',
  json: () => ({}),
};

/** The SKUs are new each time, so that every check can use one service. */
function newProducts(subject: ChannelSubject, count: number): Product[] {
  const series = randomBytes(4).toString('hex').toUpperCase();
  return Array.from({ length: count }, (_, at) => ({
    sku: `RF${series}${'ABCDEFGH'[at]}`,
    name: `Ñandutí ${series} ${at}`,
    price: 150_000 + at,
    stock: 5 + at,
    ...subject.required,
  }));
}

const essentials = ({ sku, name, price, stock }: Product) => ({ sku, name, price, stock });
const bySku = (a: Product, b: Product) => a.sku.localeCompare(b.sku);

/** A copy that the service renamed, such as SKU-1, counts too. */
async function storedCopies(subject: ChannelSubject, products: readonly Product[]): Promise<Product[]> {
  return (await subject.stored()).filter(({ sku }) => products.some((product) => sku.includes(product.sku)));
}

async function assertStored(subject: ChannelSubject, products: readonly Product[]): Promise<void> {
  const copies = await storedCopies(subject, products);
  assert.deepEqual(copies.sort(bySku).map(essentials), products.toSorted(bySku).map(essentials));
}

function assertEach(outcomes: readonly Outcome[], ...kinds: Outcome['kind'][]): void {
  for (const outcome of outcomes) {
    assert.ok(kinds.includes(outcome.kind), `Expected ${kinds.join(' or ')}, not ${JSON.stringify(outcome)}`);
  }
}

function check(body: (run: ChannelRun, subject: ChannelSubject) => Promise<void>) {
  return async (subject: ChannelSubject): Promise<void> => {
    const run = new ChannelRun(subject);
    try {
      await run.restart();
      await body(run, subject);
    } finally {
      await run.close();
    }
  };
}

/** Runs `trial` with the fault at the first request, then the second, until a delivery ends before reaching it. */
async function atEveryRequest(run: ChannelRun, trial: (destination: number) => Promise<boolean>): Promise<void> {
  let destination = 0;
  do await run.restart();
  while (await trial(destination++));
  assert.ok(destination > 1, 'The connector made no request through context.http.');
}

/**
 * What every sales channel must do, as named checks that throw. Leave out those that a service makes impossible.
 *
 * @example for (const [name, run] of Object.entries(channelContract)) test(name, async () => run(await subject()));
 */
export const channelContract = {
  'sending twice gives one product': check(async (run, subject) => {
    const products = newProducts(subject, 3);
    assertEach(await run.deliver(products), 'done');
    assertEach(await run.deliver(products, true), 'done');
    await assertStored(subject, products);
    await run.restart();
    const changed = products.map((product) => ({ ...product, name: `${product.name} II`, price: 99_000, stock: 0 }));
    assertEach(await run.deliver(changed), 'done');
    await assertStored(subject, changed);
  }),

  'a field left out is left alone': check(async (run, subject) => {
    const [product] = newProducts(subject, 1) as [Product];
    assertEach(await run.deliver([product]), 'done');
    await run.restart();
    assertEach(await run.deliver([{ sku: product.sku, stock: 2 }]), 'done');
    await assertStored(subject, [{ ...product, stock: 2 }]);
    assertEach(await run.deliver([{ sku: product.sku, price: 7000 }]), 'done');
    await assertStored(subject, [{ ...product, stock: 2, price: 7000 }]);
  }),

  'a missing or unreadable price is never sent as zero': check(async (run, subject) => {
    const [known, ...fresh] = newProducts(subject, 4) as [Product, ...Product[]];
    assertEach(await run.deliver([{ ...known, price: '150000.00' as never }]), 'done');
    for (const price of [null, '', '1.500,00']) {
      assertEach(await run.deliver([{ ...known, price: price as never }]), 'invalid');
    }
    await assertStored(subject, [known]);
    await run.deliver(fresh.map((product, at) => ({ ...product, price: [undefined, null, 'n/a'][at] as never })));
    for (const { price } of await storedCopies(subject, fresh)) assert.equal(price, undefined);
  }),

  'one bad item fails alone, in the words of the channel': check(async (run, subject) => {
    const products = newProducts(subject, 5);
    const { product, words } = await subject.spoil(products[3] as Product);
    const outcomes = await run.deliver(products.with(3, product));
    const [refusal] = outcomes.splice(3, 1) as [Outcome];
    assert.ok(refusal.kind === 'invalid' && refusal.reason.includes(words), JSON.stringify(refusal));
    assertEach(outcomes, 'done');
    await assertStored(subject, products.toSpliced(3, 1));
  }),

  'a crash at any point of a batch loses and repeats nothing': check((run, subject) =>
    atEveryRequest(run, async (destination) => {
      const products = newProducts(subject, 2);
      run.fault = async (position, send) => {
        const reply = await send();
        if (position < destination) return reply;
        run.isCrashed = true;
        throw new Error('Crashed');
      };
      await run.attempt(products);
      if (!run.isCrashed) return false;
      await run.restart();
      assertEach(await run.deliver(products, true), 'done');
      await assertStored(subject, products);
      return true;
    }),
  ),

  'a 429 at any point is waited out': check((run, subject) =>
    atEveryRequest(run, async (destination) => {
      const products = newProducts(subject, 2);
      run.fault = (position, send) => (position === destination ? Promise.resolve(TOO_MANY_REQUESTS) : send());
      const outcomes = await run.attempt(products);
      if (run.requests <= destination) return false;
      assertEach(outcomes, 'done', 'unavailable');
      assertEach(await run.deliver(products.filter((_, at) => outcomes[at]?.kind !== 'done')), 'done');
      await assertStored(subject, products);
      return true;
    }),
  ),

  'an expired token is renewed, or blamed on the set-up': check(async (run, subject) => {
    assert.ok(subject.expireCredentials, 'The subject has no expireCredentials.');
    const [first, ...later] = newProducts(subject, 3) as [Product, ...Product[]];
    assertEach(await run.deliver([first]), 'done');
    await subject.expireCredentials();
    const outcomes = await run.attempt(later);
    const isRenewed = outcomes[0]?.kind === 'done';
    assertEach(outcomes, isRenewed ? 'done' : 'misconfigured');
    if (isRenewed) await assertStored(subject, later);
    else assert.deepEqual(await storedCopies(subject, later), []);
  }),

  'a price changed behind our back shows in list and find': check(async (run, subject) => {
    const { reader, finder } = run.destination;
    assert.ok(reader && finder && subject.changePrice, 'This needs a reader, a finder and changePrice.');
    const [same, other] = newProducts(subject, 2) as [Product, Product];
    assertEach(await run.deliver([same, other]), 'done');
    await subject.changePrice(other.sku, 123);
    const expected = [same, { ...other, price: 123 }].map(essentials);

    const listed: Product[] = [];
    await run.call(async (call) => {
      for await (const { records } of reader.read({}, call)) listed.push(...(records as Product[]));
    });
    const ours = listed.filter(({ sku }) => sku === same.sku || sku === other.sku);
    assert.deepEqual(ours.sort(bySku).map(essentials), expected);
    const find = async (sku: string) =>
      ((await run.call((call) => finder.find(sku, call))) as Product[]).map(essentials);
    assert.deepEqual(await find(other.sku), [expected[1]]);
    assert.deepEqual(await find(`${other.sku}X`), []);

    assertEach(await run.deliver([other]), 'done');
    await assertStored(subject, [same, other]);
  }),
} satisfies Record<string, (subject: ChannelSubject) => Promise<void>>;
