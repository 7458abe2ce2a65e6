import { expect, test } from 'vitest';
import { z } from 'zod';
import { serveHttp } from '../../test/support/http.ts';
import { DONE } from '../core/outcome.ts';
import { answerOf, jsonRequest } from '../io/service-api.ts';
import { CHANNEL, deliverProducts } from '../connectors/channels/deliver.ts';
import { channelContract } from './channel-contract.ts';

/** A small channel that is sound but for `flaw`. */
async function subjectWith(flaw) {
  const rows = [];
  let isExpired = false;
  const { url } = await serveHttp(({ text }) => {
    const products = JSON.parse(text);
    if (isExpired) return { status: flaw === 'blames the product for a 401' ? 400 : 401 };
    if (products.some(({ name }) => name === 'Bad')) return { status: 422, body: 'No such name' };
    for (const product of products) {
      const row = flaw !== 'inserts' && rows.find(({ sku }) => sku === product.sku);
      if (row) Object.assign(row, flaw === 'replaces' && { name: undefined }, product);
      else rows.push({ ...(flaw === 'defaults the price' && { price: 0 }), ...product });
    }
    return { body: {} };
  });

  function create(_, { http, clock }) {
    const sent = [];
    const known = () => (flaw === 'lists what it sent' ? sent : rows);
    async function send(products, call) {
      sent.push(...products);
      const reply = await http.request(jsonRequest(url, {}, products), call);
      if (flaw !== 'ignores the status') answerOf(reply, clock);
      return DONE;
    }
    return {
      ...CHANNEL,
      batchSize: 10,
      deliverBatch: (jobs, call) => deliverProducts(jobs, (products) => send(products, call)),
      finder: { find: async (sku) => known().filter((row) => row.sku === sku) },
      reader: { read: () => [{ records: known() }] },
    };
  }

  return {
    role: { options: z.object({}), create },
    options: {},
    stored: () => rows,
    spoil: (product) => ({ product: { ...product, name: 'Bad' }, words: 'No such name' }),
    expireCredentials: () => (isExpired = true),
    changePrice: (sku, price) => (rows.find((row) => row.sku === sku).price = price),
  };
}

test.each(Object.entries(channelContract))('a sound channel passes: %s', async (_, check) => {
  await check(await subjectWith(undefined));
});

test.each([
  ['inserts', 'twice'],
  ['inserts', 'crash'],
  ['replaces', 'left alone'],
  ['defaults the price', 'zero'],
  ['ignores the status', 'bad item'],
  ['ignores the status', '429'],
  ['blames the product for a 401', 'token'],
  ['lists what it sent', 'behind our back'],
])('a channel that %s fails the check on "%s"', async (flaw, words) => {
  const [, check] = Object.entries(channelContract).find(([name]) => name.includes(words));
  await expect(check(await subjectWith(flaw))).rejects.toMatchObject({ code: 'ERR_ASSERTION' });
});
