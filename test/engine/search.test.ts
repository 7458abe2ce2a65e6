import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { bothStores, testApp } from '../support/app.ts';
import { serveHttp } from '../support/http.ts';

const SECRET = 'erp-secret-8d41c7';
const FORM = { 'content-type': 'application/x-www-form-urlencoded' };

describe.each(bothStores())('a search on $kind', ({ location }) => {
  async function shop(more = {}) {
    const erp = await serveHttp(({ text }) => {
      const { id, total } = JSON.parse(text);
      return total < 0 ? { status: 422, body: { error: 'Negative' } } : { body: { invoice: `F-${id}/27` } };
    });
    const app = await testApp({
      store: location(),
      sources: { shop: { webhook: { provider: 'none' } } },
      destinations: { erp: { http: { url: erp.url, auth: { bearer: SECRET } }, idempotency: 'upsert' } },
      flows: {
        invoices: {
          from: 'shop',
          to: 'erp',
          key: 'body.id',
          transform: '{ "id": body.id, "total": body.total, "reference": "WEB-" & body.id }',
        },
      },
      ...more,
    });
    async function search(filter) {
      await app.advance('1s');
      return (await app.jobs({ flow: 'invoices', ...filter })).items.map(({ key }) => key);
    }
    return { app, search, find: (text: string) => search({ text }) };
  }

  test('finds an order however it was pasted, encoded or answered', async () => {
    const { app, find, search } = await shop();
    await app.post('shop', { id: 501, name: 'NÚÑEZ' });
    await app.post('shop', String.raw`{"id":15012,"name":"Mu\u00f1oz","page":"https:\/\/shop.example\/o"}`);
    await app.post('shop', 'id=603&email=ana%40example.com&name=Ana+Ruiz', FORM);
    await app.post('shop', gzipSync('{"id":604,"email":"luis@example.com"}'), { 'content-encoding': 'gzip' });
    const latin1 = { 'content-type': 'application/json; charset=iso-8859-1' };
    await app.post('shop', Buffer.from('{"id":605,"name":"Peña"}', 'latin1'), latin1);
    await app.post('shop', { id: 606, name: 'José'.normalize('NFD'), offer: '50%_off' });
    await app.post('shop?coupon=spring%20sale', { id: 607 });
    const expected = {
      ' 603 ': ['603'],
      '\t603\u00a0': ['603'],
      '#501': ['501'],
      ' # 501': ['501'],
      núñez: ['501'],
      Muñoz: ['15012'],
      'Mu\\u00f1oz': ['15012'],
      'shop.example/o': ['15012'],
      'ana@example.com': ['603'],
      'ana%40example.com': ['603'],
      'ana ruiz': ['603'],
      'LUIS@example.com': ['604'],
      peña: ['605'],
      josé: ['606'],
      '%_': ['606'],
      'spring sale': ['607'],
      'f-604/27': ['604'],
      'WEB-605': ['605'],
      // Neither the names of stored fields nor a lone sign may match everything.
      reply: [],
      'content-type': [],
      '#': [],
      '   ': [],
    };
    const found = {};
    for (const text in expected) found[text] = await find(text);
    expect(found).toEqual(expected);
    expect(await search({ key: ' #501 ' })).toEqual(['501']);
  });

  test('a key that really starts with # is not taken for another', async () => {
    const { app, search } = await shop();
    await app.addMany('invoices', [{ id: '#7' }, { id: '7' }]);
    expect([await search({ key: '#7' }), await search({ key: '7' })]).toEqual([['#7'], ['7']]);
  });

  test('finds an edited value, and a count agrees with the list', async () => {
    const { app, find } = await shop();
    const [{ id }] = await app.addMany('invoices', [
      { id: 1, total: -1 },
      { id: 2, total: -1 },
    ]);
    await app.advance('1s');
    await app.recovery.editLetter(id, '{"id":1,"total":5,"city":"Ávila"}', { who: 'ana' });
    expect(await find('ávila')).toEqual(['1']);
    expect(await app.recovery.countLetters({ flow: 'invoices', text: ' ávila' })).toBe(1);
    expect(await app.recovery.countLetters({ flow: 'invoices', text: 'negative' })).toBe(2);
  });

  test('finds the key of a job whose payload is pruned, on any page', async () => {
    const { app, find, search } = await shop();
    await app.addMany('invoices', [{ id: 'A-1' }, { id: 'A-2' }]);
    await app.advance('1s');
    await app.engine.store.prunePayloads('invoices', app.engine.clock.now());
    await app.add('invoices', { id: 'A-3' });
    expect(await search({})).toEqual(['A-3']);
    expect(await find('a-')).toEqual(['A-3', 'A-2', 'A-1']);
    const { next } = await app.jobs({ flow: 'invoices', text: 'a-', limit: 2 });
    expect(await search({ text: 'a-', cursor: next })).toEqual(['A-1']);
  });

  test('from a minute to the same minute is the whole of it', async () => {
    const { app, search } = await shop();
    await app.advance('30s');
    await app.add('invoices', { id: 1 });
    await app.advance('31s');
    await app.add('invoices', { id: 2 });
    const minute = Date.parse('2027-01-04T10:00Z');
    expect(await search({ from: minute, to: minute })).toEqual(['1']);
  });

  test('decoding opens no way to spell out a secret', async () => {
    const { app, find } = await shop();
    await app.post('shop', gzipSync(`{"id":1,"token":"${SECRET}"}`), { 'content-encoding': 'gzip' });
    await app.post('shop', `{"id":2,"token":"\\u0065${SECRET.slice(1)}"}`);
    await app.post('shop', `id=3&token=%65${SECRET.slice(1)}`, FORM);
    expect(await find('token')).toEqual(['3', '2', '1']);
    expect([await find('erp-secret-8'), await find('"token":"erp')]).toEqual([[], []]);
  });
});
