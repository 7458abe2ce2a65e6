import { expect, test } from 'vitest';
import { testApp } from '../support/app.ts';
import { serveHttp } from '../support/http.ts';

const UUID = 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11';

const SEARCHES = {
  'a search that ignores case': (url) => ({ find: { http: { url: `${url}/loose?id={key}` } } }),
  'a search for the very text': (url) => ({ find: { http: { url: `${url}/exact?id={key}` } } }),
  'the whole list': (url) => ({ find: 'list', list: { http: { url: `${url}/all` } } }),
};

async function sendTo(search: string, held: string, id: string) {
  const server = await serveHttp(({ method, url }) => {
    if (method === 'POST') return { body: {} };
    const asked = url.searchParams.get('id');
    const matches = { '/all': true, '/exact': asked === held, '/loose': asked?.toLowerCase() === held.toLowerCase() };
    return { body: matches[url.pathname] ? [{ id: held }] : [] };
  });
  const erp = { http: { url: server.url }, idempotency: 'find', findFirst: true, key: 'id' };
  const app = await testApp({
    destinations: { erp: { ...erp, ...SEARCHES[search](server.url) } },
    flows: { contacts: { to: 'erp', key: 'body.id' } },
  });
  await app.add('contacts', { id });
  await app.drain();
  const writes = server.requests.filter(({ method }) => method === 'POST').length;
  return { done: (await app.counts('contacts')).done, writes };
}

test.each(Object.keys(SEARCHES))('%s finds a UUID that the destination keeps in lower case', async (search) => {
  expect(await sendTo(search, UUID.toLowerCase(), UUID)).toEqual({ done: 1, writes: 0 });
});

test('any other key in another case is another key', async () => {
  expect(await sendTo('the whole list', 'evt_1ab', 'evt_1AB')).toEqual({ done: 1, writes: 1 });
});
