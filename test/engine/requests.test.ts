import { createHmac } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import { testApp } from '../support/app.ts';
import { serveHttp } from '../support/http.ts';

const FORM = { 'content-type': 'application/x-www-form-urlencoded' };
const WESTERN_FORM = { 'content-type': 'application/x-www-form-urlencoded; charset=windows-1252' };

async function shop(flow, { webhook = { provider: 'none' }, path = '', answer = () => {} } = {}) {
  const erp = await serveHttp(answer);
  const app = await testApp({
    sources: { shop: { webhook } },
    destinations: { erp: { http: { url: erp.url + path }, idempotency: 'key' } },
    flows: { orders: { from: 'shop', to: 'erp', ...flow } },
  });
  const sent = async () => (await app.drain(), erp.requests.map(({ text }) => text));
  const jobs = async () => (await app.jobs({ flow: 'orders' })).items.reverse();
  return { app, erp, sent, jobs };
}

/** As a browser writes it, with a new boundary each time. */
async function multipart(fields) {
  const form = new FormData();
  for (const [name, value] of fields) form.append(name, value);
  const request = new Response(form);
  return [await request.bytes(), { 'content-type': request.headers.get('content-type') }] as const;
}

describe('amounts', () => {
  test('a split keeps the digits of each item, also of a number by itself', async () => {
    const lines = await shop({ split: 'body.lines', key: 'body.sku' });
    await lines.app.post('shop', '{"lines":[{"sku":1,"price":99999999999999.99},{"sku":2,"price":1e400,"tax":19.90}]}');
    expect((await lines.sent()).sort()).toEqual([
      '{"sku":1,"price":99999999999999.99}',
      '{"sku":2,"price":1e400,"tax":19.90}',
    ]);

    const amounts = await shop({ split: 'body.all', key: 'hash', transform: '{"amount": body}' });
    await amounts.app.post('shop', '{"all":[99999999999999.99,99999999999999.98,1.10]}');
    await amounts.app.post('shop', '{"all":2.50}');
    await amounts.app.post('shop', '{"all":1.1}');
    const expected = ['1.10', '2.50', '99999999999999.98', '99999999999999.99'].map((amount) => `{"amount":${amount}}`);
    expect((await amounts.sent()).sort()).toEqual(expected);
  });

  test('a listed record keeps its digits, and reconciling tells its last cent', async () => {
    const order = '{"id":1,"total":99999999999999.99,"tax":19.90}';
    const json = { 'content-type': 'application/json' };
    const source = await serveHttp(() => ({ headers: json, body: `[${order}]` }));
    const posts = () => erp.requests.filter(({ method }) => method === 'POST');
    const erp = await serveHttp(({ method }) => ({
      headers: json,
      body: method === 'GET' ? `[${posts().length > 0 ? '{"id":1,"total":99999999999999.98}' : ''}]` : '{}',
    }));
    const app = await testApp({
      sources: { shop: { list: { http: { url: source.url }, poll: '1m' } } },
      destinations: {
        erp: { http: { url: erp.url }, idempotency: 'key', key: 'id', list: { http: { url: erp.url } } },
      },
      flows: { orders: { from: 'shop', to: 'erp', key: 'body.id', reconcile: { every: false, amount: 'total' } } },
    });
    await vi.waitFor(async () => {
      await app.advance('1m');
      expect(posts()).toMatchObject([{ text: order }]);
    }, 10_000);
    await app.advance('10m');
    const run = await app.recovery.reconcile('orders', { who: 'ana' });
    expect(run).toMatchObject({ counts: { mismatched: 1 }, totals: { difference: '0.01' } });
  });

  test('a split that matches nothing makes no dead letter', async () => {
    const { app, sent } = await shop({ split: 'body.lines[quantity > 0]', key: 'body.sku' });
    await app.post('shop', { lines: [{ sku: 'A', quantity: 0 }] });
    expect(await sent()).toEqual([]);
    expect(await app.counts('orders')).toMatchObject({ dead: 0, filtered: 1 });
  });

  test('300 orders of 1,000 lines that are sent at once all arrive', async () => {
    const totals = [];
    const transform = '{"total": $sum(body.lines.(price * quantity))}';
    const handler = ({ total }) => void totals.push(total);
    const app = await testApp({
      flows: { orders: { key: 'body.id', transform, handler, idempotency: 'upsert', concurrency: 300 } },
    });
    const lines = Array(1000).fill({ price: '19.90', quantity: 3 });
    await app.addMany(
      'orders',
      Array.from({ length: 300 }, (_, id) => ({ id, lines })),
    );
    await app.drain();
    expect(totals).toEqual(Array(300).fill(59_700));
  });
});

describe('forms', () => {
  test('the charset is taken from the header or from a field, and other bytes make a dead letter', async () => {
    const { app, sent, jobs } = await shop({ key: 'body.name', transform: 'body.name' });
    await app.post('shop', 'name=M%FCller', WESTERN_FORM);
    await app.post('shop', 'name=M%F6ller+%80&charset=windows-1252', {
      'content-type': `${FORM['content-type']}; charset=UTF-8`,
    });
    await app.post('shop', Buffer.from('name=Pe\xf1a+100%', 'latin1'), WESTERN_FORM);
    await app.post('shop', 'name=Jos%C3%A9', FORM);
    await app.post('shop', 'name=M%E4ller', FORM);
    await app.post('shop', Buffer.from('{"name":"M\xe4ller"}', 'latin1'));
    expect((await sent()).sort()).toEqual(['"José"', '"Möller €"', '"Müller"', '"Peña 100%"']);
    const undecodable = { state: 'dead', reason: expect.stringContaining('bytes that are not utf-8 text') };
    expect((await jobs()).slice(4)).toMatchObject([undecodable, undecodable]);
  });

  test('multipart fields and files are read, and a resend with a new boundary is a duplicate', async () => {
    const { app, sent } = await shop({ key: 'hash', transform: 'body' });
    const scan = new File([new Uint8Array([0xff, 0, 1])], 'año.png', { type: 'image/png' });
    const fields = [
      ['name', 'Peña'],
      ['tag', 'a'],
      ['tag', 'b'],
      ['scan', scan],
    ];
    await app.post('shop', ...(await multipart(fields)));
    expect(await (await app.post('shop', ...(await multipart(fields)))).json()).toMatchObject({ duplicate: true });
    await app.drain();
    await app.post('shop', ...(await multipart([['name', 'Pena']])));
    expect((await sent()).map((text) => JSON.parse(text))).toEqual([
      {
        name: 'Peña',
        tag: ['a', 'b'],
        scan: { filename: 'año.png', contentType: 'image/png', size: 3, base64: '/wAB' },
      },
      { name: 'Pena' },
    ]);
  });

  test('a multipart field may have a charset of its own, and a form that is cut short is a dead letter', async () => {
    const { app, jobs } = await shop({ key: 'body.name' });
    const start =
      '--B\r\nContent-Disposition: form-data; name="name"\r\nContent-Type: text/plain; charset=iso-8859-1\r\n\r\n';
    const headers = { 'content-type': 'multipart/form-data; boundary="B"' };
    await app.post('shop', Buffer.from(`${start}M\xfcller\r\n--B--\r\n`, 'latin1'), headers);
    await app.post('shop', `${start}Mul`, headers);
    expect(await jobs()).toMatchObject([{ key: 'Müller' }, { state: 'dead', cause: 'unreadable' }]);
  });

  async function refused(body, headers) {
    let isFirst = true;
    const answer = () => (isFirst ? ((isFirst = false), { status: 422 }) : {});
    const { app, erp, jobs } = await shop({ key: 'hash' }, { answer });
    await app.post('shop', body, headers);
    await app.drain();
    const [{ id }] = await jobs();
    const edit = (text: string) => app.recovery.editLetter(id, text, { who: 'ana' });
    async function resend(text: string) {
      await edit(text);
      const replay = app.recovery.replay({ flow: 'orders' }, { who: 'ana' });
      await app.advance('10s');
      await replay;
      return erp.requests.at(-1);
    }
    return { edit, resend };
  }

  test.each([
    [FORM, 'id=7&name=Ana', 'id=7&name=Peña Díaz\n', 'id=7&name=Pe%C3%B1a%20D%C3%ADaz'],
    [FORM, 'id=7', '{"id": 7, "total": 19.90, "tag": ["a&b", "c+d"]}', 'id=7&total=19.90&tag=a%26b&tag=c%2Bd'],
    [WESTERN_FORM, 'name=M%FCller', 'name=Möller', 'name=M%F6ller'],
    [
      FORM,
      'name=M%FCller',
      'name=M%FCller&city=Köln&charset=windows-1252',
      'name=M%FCller&city=K%F6ln&charset=windows-1252',
    ],
    [FORM, 'payload=%7B%22id%22%3A1%7D', '{"id":2}', 'payload=%7B%22id%22%3A2%7D'],
  ])('an edited form goes out as a form: %#', async (headers, original, edited, expected) => {
    const { resend } = await refused(original, headers);
    expect(await resend(edited)).toMatchObject({ text: expected, headers });
  });

  test.each([(text) => text.replace('Ana', 'Peña').replaceAll('\r\n', '\n'), () => '{"name": "Peña"}'])(
    'an edited multipart form goes out as one: %#',
    async (change) => {
      const [body, headers] = await multipart([['name', 'Ana']]);
      const { resend } = await refused(body, headers);
      const request = await resend(change(Buffer.from(body).toString()));
      expect([...(await new Response(request.body, { headers: request.headers }).formData())]).toEqual([
        ['name', 'Peña'],
      ]);
    },
  );

  test('an edit that cannot be a form is refused', async () => {
    const { edit } = await refused('name=Ana', WESTERN_FORM);
    await expect(edit('{"customer": {"name": "Ana"}}')).rejects.toThrow('"customer" holds an object');
    await expect(edit('name=Анна')).rejects.toThrow('windows-1252, lacks "Анна"');
    await expect(edit('Ana')).rejects.toThrow('on one line');
    await expect(edit('{"name": ')).rejects.toThrow('JSON');
  });
});

describe('the query', () => {
  const webhook = { provider: 'token', secret: 'tok/en-0123456', query: 't' };
  const TOKEN = 't=tok%2Fen-0123456';

  test('it tells two branches apart, can be read everywhere, and is kept without credentials', async () => {
    const flow = { key: 'hash', filter: 'query.branch != "test"', transform: '{"branch": query.branch}' };
    const { app, erp, sent, jobs } = await shop(flow, { webhook, path: '/{query.branch}' });
    const queries = [
      'branch=north&apiKey=abc&again=tok/en-0123456',
      'branch=s%C3%BCd',
      'branch=test',
      'nonce=2&branch=north',
    ];
    for (const query of queries) await app.post(`shop?${TOKEN}&${query}`, { id: 1 }, { 'refloat-query': 'branch=x' });
    expect((await sent()).sort()).toEqual(['{"branch":"north"}', '{"branch":"süd"}']);
    expect(erp.requests.map(({ url, headers }) => `${url.pathname} ${headers['refloat-query']}`).sort()).toEqual([
      '/north branch=north',
      '/s%C3%BCd branch=s%C3%BCd',
    ]);
    expect((await app.job((await jobs())[0].id)).headers['refloat-query']).toBe('branch=north');
  });

  test('under one key, another query is other content, and another boundary is not', async () => {
    const { app, jobs } = await shop({ key: 'body.id' });
    for (const branch of ['north', 'north', 'south', 'east'])
      await app.post(`shop?branch=${branch}`, ...(await multipart([['id', '1']])));
    await app.drain();
    expect((await jobs()).map(({ state }) => state)).toEqual(['done', 'conflict', 'conflict']);
  });

  test('each item of a split has it', async () => {
    const { app, jobs } = await shop({ split: 'body', key: '[query.branch, body.id]' });
    await app.post('shop?branch=north', [{ id: 1 }, { id: 2 }]);
    expect((await jobs()).map(({ key }) => key)).toEqual(['north:1', 'north:2']);
  });

  test('as the body of a request without one, it keeps its bytes when the token is taken out', async () => {
    const { app, jobs } = await shop({ key: 'body.name' }, { webhook });
    await app.post(`shop?name=M%FCller&${TOKEN}&charset=windows-1252`, '');
    expect(await jobs()).toMatchObject([{ key: 'Müller' }]);
  });
});

test('a compressed body may be signed before or after compressing, and is one event however it was packed', async () => {
  const webhook = { provider: 'woocommerce', secret: 'shopsecret0123', maxBody: '10KB' };
  const { app, erp, sent } = await shop({ key: 'hash' }, { webhook });
  const post = async (body, signed) => {
    const signature = createHmac('sha256', webhook.secret).update(signed).digest('base64');
    return (await app.post('shop', body, { 'content-encoding': 'gzip', 'x-wc-webhook-signature': signature })).status;
  };
  const json = '{"id":1}';
  const stored = gzipSync(json, { level: 0 });
  const large = 'x'.repeat(20_000);
  expect(await post(gzipSync(json), json)).toBe(200);
  expect(await post(stored, stored)).toBe(200);
  expect(await post(gzipSync('{"id":2}'), json)).toBe(401);
  expect(await post('not gzip', json)).toBe(401);
  expect(await post(gzipSync(large), large)).toBe(413);
  await sent();
  expect(erp.requests).toMatchObject([{ body: gzipSync(json), headers: { 'content-encoding': 'gzip' } }]);
});
