import { randomBytes } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { destination as role } from '../../src/connectors/woocommerce/destination.ts';
import { channelContract } from '../../src/testing/channel-contract.ts';
import { findProduct, kindsOf, listProducts, sendProducts } from '../fakes/channel.ts';
import { createRole } from '../support/connector.ts';
import { calling } from '../support/listing.ts';
import { freePort } from '../support/port.ts';

const newSku = () => `T${randomBytes(4).toString('hex').toUpperCase()}`;
const mug = (sku = newSku(), fields = {}) => ({ sku, name: 'Mug', price: 10, ...fields });
const refusal = (words) => ({ kind: 'invalid', reason: expect.stringContaining(words) });
const DONE = { kind: 'done' };

export const variableProduct = (sku) => ({
  sku,
  name: 'Tee',
  extras: { woocommerce: { type: 'variable', attributes: [{ name: 'Size', variation: true, options: ['S', 'M'] }] } },
});

export const variationOf = (parent, option) => ({
  sku: `${parent}-${option}`,
  name: `Tee <${option}>`,
  price: 20,
  stock: 3,
  extras: { woocommerce: { parent, attributes: [{ name: 'Size', option }] } },
});

/** What the channel must do on a real shop and on the fake alike. `start` gives `options`, and what an owner can do. */
export function wooCommerceCases(start) {
  async function open(options = {}) {
    const shop = await start();
    const channel = await createRole('woocommerce', 'destination', { ...shop.options, ...options });
    const send = (...products) => sendProducts(channel, products);
    const storedUnder = async (series) => (await shop.stored()).filter(({ sku }) => sku.startsWith(series));
    return { shop, channel, send, storedUnder, find: (sku) => findProduct(channel, sku) };
  }

  for (const [name, check] of Object.entries(channelContract)) {
    test(name, async () => {
      const shop = await start();
      const spoil = async (product) => {
        shop.refuseImage?.(product.sku);
        const images = [`http://127.0.0.1:${await freePort()}/missing.jpg`];
        return { product: { ...product, images }, words: 'Error getting remote image' };
      };
      const { options, stored, changePrice, revokeKey } = shop;
      await check({ role, options, stored, spoil, changePrice, expireCredentials: revokeKey });
    });
  }

  test('a SKU that the shop would rewrite is refused unsent, and harms no other, then or at the next reprice', async () => {
    const { send, storedUnder } = await open();
    const series = newSku();
    const rewritten = ['-100%ACRYLIC', '-A<B', '-A  B', '-A\tB'].map((end) => series + end);
    const kept = ['-5%', '-A>B', '-A&B', '-A&amp;B', "-O'B", '-Q"B', '-A\\B', '-A,B', '-Ñ (1)*+', '-😀'].map(
      (end) => series + end,
    );
    for (const price of [10, 12]) {
      expect(await send(...[...rewritten, ...kept].map((sku) => mug(sku, { price })))).toMatchObject([
        ...rewritten.map(() => refusal('as another one')),
        ...kept.map(() => DONE),
      ]);
      expect((await storedUnder(series)).map((each) => [each.sku, each.price])).toEqual(
        kept.map((sku) => [sku, price]),
      );
    }
  });

  test('a look-alike SKU overwrites nothing, and harms no other', async () => {
    const { send, find } = await open();
    const series = newSku();
    await send(mug(`${series}-Straße`), mug(`${series}-A`));
    const outcomes = await send(...['-STRASSE', '-A,B', '-C'].map((end) => mug(series + end, { price: 5 })));
    expect(outcomes).toMatchObject([refusal('duplicated SKU'), DONE, DONE]);
    expect([await find(`${series}-Straße`), await find(`${series}-A`)]).toMatchObject([{ price: 10 }, { price: 10 }]);
  });

  test.each([
    ['of "0"', '0'],
    ['of 101 characters', 'L'.repeat(101)],
    ['with an apostrophe', "O'NEILL"],
  ])('a SKU %s is not made twice by a first load', async (_, sku) => {
    const { shop, send } = await open({ batchSize: 2 });
    await send(mug(sku));
    await send(mug(), mug());
    expect(await send(mug(sku, { price: 5 }), mug())).toMatchObject([DONE, DONE]);
    expect((await shop.stored()).filter((each) => each.sku === sku)).toMatchObject([{ price: 5 }]);
  });

  test('a name is kept as the text that it is, and then matches', async () => {
    const { channel, send, find } = await open();
    const names = [
      'A\\B',
      'C:\\\\new',
      'A<B',
      '1<2 & 3>2',
      'Shirt <XL>',
      'Salt &amp; "pepper"',
      "D'Or &#65;",
      'a  b 😀',
    ];
    const products = names.map((name) => mug(newSku(), { name }));
    expect(await send(...products)).toMatchObject(names.map(() => DONE));
    // Saving a post again is what takes a second backslash away.
    await send(...products.map(({ sku }) => ({ sku, description: 'Glazed' })));
    for (const product of products) expect(await find(product.sku)).toMatchObject(channel.comparable(product));
    expect((await find(products[4].sku)).name).toBe('Shirt <XL>');
    expect(await send(mug(newSku(), { name: 'A\u0001B' }))).toMatchObject([refusal('with the name "AB"')]);
  });

  test('a sale starts and ends, and one that is not below the price is none', async () => {
    const { channel, send, find } = await open();
    const sku = newSku();
    for (const salePrice of [8.125, 1e-7, null, 10]) {
      expect(await send(mug(sku, { salePrice }))).toMatchObject([DONE]);
      expect(await find(sku)).toEqual(channel.comparable(mug(sku, { salePrice })));
    }
    expect(await send({ sku, salePrice: 11 })).toMatchObject([refusal('without its sale price')]);
  });

  test('with stock management off no stock is done or read back, until it is turned on', async () => {
    const { shop, send, find } = await open();
    const sku = newSku();
    await send(mug(sku, { stock: 5 }));
    await shop.manageStock(false);
    onTestFinished(() => shop.manageStock(true));
    const dropped = refusal('Manage stock');
    expect(await send({ sku, stock: 0 }, mug(newSku(), { stock: 1 }), mug())).toMatchObject([dropped, dropped, DONE]);
    expect(await send({ sku, stock: 5 })).toMatchObject([dropped]);
    expect((await find(sku)).stock).toBeUndefined();
    await shop.manageStock(true);
    expect(await send({ sku, stock: 0 })).toMatchObject([DONE]);
    expect((await find(sku)).stock).toBe(0);
  });

  test('a product in the trash is named as the obstacle, and emptying the trash clears it', async () => {
    const { shop, send, find } = await open();
    const product = mug();
    await send(product);
    await shop.trash(product.sku);
    expect(await find(product.sku)).toBeUndefined();
    expect(await send(product, mug())).toMatchObject([refusal('Products > Trash'), DONE]);
    expect(await send({ sku: product.sku, stock: 1 })).toMatchObject([refusal('Products > Trash')]);
    await shop.emptyTrash();
    expect(await send(product)).toMatchObject([DONE]);
  });

  test('a SKU that only the lookup table holds is retried, and adding it by hand clears it', async () => {
    const { shop, send, find } = await open();
    const product = mug();
    await shop.leaveInLookupTable(product.sku);
    expect(await send(product)).toMatchObject([{ kind: 'doubt', reason: expect.stringContaining('by hand') }]);
    await shop.addByHand(product.sku);
    expect(await send(product)).toMatchObject([DONE]);
    expect(await find(product.sku)).toMatchObject(product);
  });

  test('variations are created under a parent from the same batch, updated by SKU alone, and read back', async () => {
    const { channel, send, find } = await open();
    const tee = newSku();
    const outcomes = await send(variationOf(tee, 'S'), variableProduct(tee), variationOf(tee, 'M'));
    expect(outcomes).toMatchObject([DONE, DONE, DONE]);
    expect(await send({ sku: `${tee}-M`, stock: 0 }, { sku: tee, price: 9 })).toMatchObject([
      DONE,
      refusal('without its price'),
    ]);

    const medium = { sku: `${tee}-M`, name: 'Tee <M>', price: 20, salePrice: null, stock: 0 };
    expect(await find(medium.sku)).toEqual(medium);
    expect((await listProducts(channel)).filter(({ sku }) => sku.startsWith(tee))).toMatchObject([
      { sku: tee },
      { sku: `${tee}-S`, stock: 3 },
      medium,
    ]);
  });

  test('Plain permalinks are named as the cause', async () => {
    const { shop, channel, send } = await open();
    await shop.plainPermalinks(true);
    onTestFinished(() => shop.plainPermalinks(false));
    await expect(calling(channel.checkConnection)).rejects.toThrow('Settings > Permalinks');
    expect(kindsOf(await send(mug()))).toEqual(['misconfigured']);
  });
}
