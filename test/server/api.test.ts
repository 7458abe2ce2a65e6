import { setTimeout as delay } from 'node:timers/promises';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { FLOW, startApi as start } from '../support/api.ts';
import { bothStores } from '../support/app.ts';
import { eventually } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';
import { ERP_SECRET, TOKENS } from '../support/shop.ts';

test('jobs are added with their large ids exact, all or none', async () => {
  const { call, get, post } = await start();
  await post(`${FLOW}/pause`);
  const { items } = await post(`${FLOW}/jobs`, '{"payloads":[{"id":9007199254740992},{"id":9007199254740993}]}');
  expect(items.map(({ key }) => key)).toEqual(['9007199254740992', '9007199254740993']);
  expect((await get(`/api/jobs/${items[1].id}`)).body).toBe('{"id":9007199254740993}');
  expect((await post(`${FLOW}/jobs`, '{"payload":{},"key":9007199254740993}')).items[0].isNew).toBe(false);

  const refused = await call('POST', `${FLOW}/jobs`, { payloads: [{ id: 1 }, { name: 'no id' }] });
  expect([refused.status, refused.json.error.message]).toEqual([400, expect.stringContaining('Payload 1')]);
  expect(await post(`${FLOW}/cancel`, { key: items[0].key })).toEqual({ cancelled: true });
  expect((await get('/api/status')).flows.invoices).toMatchObject({ waiting: 1, dead: 1 });
});

test('decimals keep their digits, from a request or from a file', async () => {
  const { call, get, post } = await start();
  await post(`${FLOW}/pause`);
  const order = (id: string) => `{"id":"${id}","total":99999999999999.99,"tax":19.90}`;
  await post(`${FLOW}/jobs`, `{"payloads":[${order('a')}]}`);
  await call('PUT', `${FLOW}/files/orders.json`, `[${order('b')}]`, 'application/octet-stream');
  await call('PUT', `${FLOW}/files/orders.jsonl`, order('c'), 'application/octet-stream');
  for (const id of ['a', 'b', 'c']) {
    const [job] = (await get(`${FLOW}/jobs?key=${id}`)).items;
    expect((await get(`/api/jobs/${job.id}`)).body).toBe(order(id));
  }
});

test.each([2001, 100_000, 1_000_000])('JSON that is %i deep gets a 400 that says so', async (depth) => {
  const { call } = await start();
  const deep = `{"id":1,"a":${'['.repeat(depth)}${']'.repeat(depth)}}`;
  const answers = [
    await call('POST', `${FLOW}/jobs`, `{"payload":${deep}}`),
    await call('POST', '/api/jobs/1/edit', { body: deep }),
    await call('PUT', `${FLOW}/files/orders.json`, `[${deep}]`, 'application/octet-stream'),
    await call('PUT', `${FLOW}/files/orders.jsonl`, deep, 'application/octet-stream'),
  ];
  const refusal = [400, expect.stringContaining('nested more than 2,000 deep')];
  expect(answers.map(({ status, json }) => [status, json.error?.message])).toEqual(answers.map(() => refusal));
});

test('a spreadsheet is added as the command line adds it', async () => {
  const { call, get, post } = await start();
  await post(`${FLOW}/pause`);
  const upload = (text, query = '') => call('PUT', `${FLOW}/files/orders.csv${query}`, text, 'text/csv');
  expect((await upload('\ufeffid;total\r\n007;19,90\r\n008;5,50\r\n', '?decimal=comma')).json).toMatchObject({
    added: 2,
  });
  const [job] = (await get(`${FLOW}/jobs?key=007`)).items;
  expect(JSON.parse((await get(`/api/jobs/${job.id}`)).body)).toEqual({ id: '007', total: 19.9 });
  expect((await upload('id,total\n9,1\n,2\n')).json.error.message).toMatch(/^orders.csv, line 3/);
  expect((await call('PUT', `${FLOW}/files/..%2Forders.csv`, 'id\n1\n', 'text/csv')).status).toBe(400);
  expect((await get('/api/status')).flows.invoices.accepted).toBe(2);
});

test.each([
  ['GET', '/api/flows/invoces/jobs', undefined, 404, 'Did you mean "invoices"'],
  ['GET', '/api/flows/invoces/dead/export', undefined, 404, 'no flow'],
  ['GET', `${FLOW}/jobs?stat=dead`, undefined, 400, 'Did you mean "state"'],
  ['GET', `${FLOW}/jobs?from=01/02/2027`, undefined, 400, '01/02/2027'],
  ['GET', '/api/jobs/99', undefined, 404, 'no job 99'],
  ['POST', `${FLOW}/jobs`, '{"payload":', 400, 'not JSON'],
  ['POST', `${FLOW}/dead/discard`, { reason: ' ' }, 400, 'reason'],
  ['POST', `${FLOW}/dead/discard`, { reason: 'Tests', id: 3 }, 400, 'Did you mean "ids"'],
  ['POST', `${FLOW}/dead/discard`, { reason: 'Tests', key: '' }, 400, 'key'],
  ['POST', `${FLOW}/dead/discard`, { reason: 'Tests', text: '' }, 400, 'text'],
  ['POST', `${FLOW}/dead/discard?key=1011`, { reason: 'Tests' }, 400, 'JSON body'],
  ['POST', `${FLOW}/dead/replay?ids=3`, undefined, 400, 'JSON body'],
  ['POST', `${FLOW}/reconcile`, {}, 400, '`from` or `all`'],
  ['POST', `${FLOW}/abandon`, { reason: 'None' }, 409, 'no open incident'],
])('%s %s is refused with its cause (%#)', async (method, path, body, status, cause) => {
  const { status: answered, json } = await (await start()).call(method, path, body);
  expect([answered, `${json.error.message} ${json.error.hint}`]).toEqual([status, expect.stringContaining(cause)]);
});

test('a letter that dies during a discard is left alone', async () => {
  const { app, get, post, order } = await start();
  await order(2, { total: -1 });
  const { closeLetters } = app.engine.store;
  app.engine.store.closeLetters = (...given) => order(1, { total: -1 }).then(() => closeLetters(...given));
  expect(await post(`${FLOW}/dead/discard`, { reason: 'Tests', atMost: 2 })).toEqual({ count: 2 });
  expect((await get(`${FLOW}/dead`)).items).toMatchObject([{ key: '1003' }]);
});

test('a refusal does not tell whether what was sent is a secret', async () => {
  const { call } = await start();
  const refusals = (guess) =>
    Promise.all(
      [call('POST', '/api/session', guess), call('GET', `/api/incidents/${guess}`)].map(async (answer) =>
        (await answer).text.replaceAll(guess, 'GUESS'),
      ),
    );
  expect(await refusals(ERP_SECRET)).toEqual(await refusals('erp-secret-000000'));
});

test('a credential inside a payload is shown nowhere, and is not edited away unnoticed', async () => {
  const { app, call, get, post, order } = await start();
  app.engine.secrets.add('with"a-quote');
  await order(1, { total: -1, note: `${ERP_SECRET} ${TOKENS.admin} with"a-quote` });
  const [{ id }] = (await get(`${FLOW}/dead`)).items;
  for (const path of [`/api/jobs/${id}`, `${FLOW}/dead/export`, `${FLOW}/dead/export?format=jsonl`])
    expect((await call('GET', path)).text).toContain('[secret] [secret] [secret]');
  const { body } = await get(`/api/jobs/${id}`);
  expect((await post(`/api/jobs/${id}/edit`, { body })).error.code).toBe('invalid_payload');
});

describe.each(bothStores())('on $kind', ({ location }) => {
  test('a search cannot spell out a credential in a payload, and finds what stands beside it', async () => {
    const { get, order } = await start({ store: location() });
    await order(1, { total: -1, note: `Sent with ${ERP_SECRET} today` });
    const hits = async (text) => {
      const query = `text=${encodeURIComponent(text)}`;
      const [jobs, letters, groups] = await Promise.all(
        ['jobs', 'dead', 'dead/groups'].map((path) => get(`${FLOW}/${path}?${query}`)),
      );
      return [jobs.items.length, letters.items.length, groups.total, groups.groups.length].join('');
    };
    const guesses = [`with ${ERP_SECRET[0]}`, ERP_SECRET.slice(2, 9), `${ERP_SECRET.at(-1)} today`, ERP_SECRET];
    expect(await Promise.all(guesses.map(hits))).toEqual(guesses.map(() => '0000'));
    expect(await Promise.all(['SENT WITH ', ' today'].map(hits))).toEqual(['1111', '1111']);
  });

  test('a cursor walks every job once, and filters narrow them', async () => {
    const { get, badDay } = await start({ store: location() });
    await badDay();
    const keys = [];
    for (let page, cursor = ''; cursor !== null; cursor = page.next) {
      page = await get(`${FLOW}/jobs?limit=5${cursor && `&cursor=${cursor}`}`);
      keys.push(...page.items.map(({ key }) => key));
    }
    expect([keys.length, new Set(keys).size]).toEqual([18, 18]);
    const found = async (query) => (await get(`${FLOW}/jobs?${query}`)).items.length;
    expect(await Promise.all(['state=dead', 'text=LOCKED', 'key=1003', 'from=1h', 'to=1h'].map(found))).toEqual([
      8, 8, 1, 18, 0,
    ]);
    const { received, delivered, backlog, time } = (await get('/api/activity')).flows.invoices;
    const sum = (values) => values.reduce((total, value) => total + value);
    expect([sum(received), sum(delivered), backlog[0], backlog.at(-1), time.attempts]).toEqual([18, 10, 0, 0, 18]);
  });

  test('a bulk action touches no more letters than were agreed to, and the history names who did it', async () => {
    const { get, post, badDay } = await start({ store: location() });
    await badDay();
    expect(await get(`${FLOW}/dead/count`)).toEqual({ count: 8 });
    expect((await post(`${FLOW}/dead/discard`, { reason: 'Tests', atMost: 7 })).error.code).toBe('count_changed');
    expect((await post(`${FLOW}/dead/replay`, { atMost: 7 })).error.code).toBe('count_changed');
    expect(await post(`${FLOW}/dead/discard`, { reason: 'Tests', key: '1011', atMost: 1 })).toEqual({ count: 1 });
    expect((await get(`${FLOW}/history`)).items).toMatchObject([{ who: 'Accounts', action: 'discard', note: 'Tests' }]);
  });

  test('a replay goes on after its request, allows no second one, and can be stopped and carried on', async () => {
    const { get, post, erp, invoices, badDay } = await start({ store: location() });
    await badDay();
    let open;
    erp.gate = new Promise((resolve) => (open = resolve));
    expect(await post(`${FLOW}/dead/replay`)).toMatchObject({ state: 'running', who: 'Accounts' });
    expect((await post(`${FLOW}/dead/replay`)).error.code).toBe('busy');
    await eventually(async () => expect((await get(`${FLOW}/work`)).lastReplay.queued).toBe(5));
    // It answers once the attempts that had begun are over.
    const stopping = post(`${FLOW}/work/stop`);
    await delay(100);
    open();
    await stopping;
    expect(await get(`${FLOW}/work`)).toMatchObject({
      isBusy: false,
      replay: { error: { message: 'Accounts stopped it.' } },
    });
    const before = invoices.length;
    expect(before).toBeLessThanOrEqual(15);
    expect((await post(`${FLOW}/dead/replay`, { wait: true })).result).toMatchObject({
      state: 'finished',
      delivered: 18 - before,
    });
    expect(invoices).toHaveLength(18);
  });

  test('a script reconciles and recovers, and gets the report', async () => {
    const { call, get, post, invoices, badDay } = await start({ store: location() });
    await badDay();
    const { result: run } = await post(`${FLOW}/reconcile`, { from: '1h', wait: true });
    expect(run.counts).toMatchObject({ matched: 10, missing: 11 });
    expect((await get(`/api/reconciliations/${run.id}/differences`)).items).toHaveLength(11);
    expect((await call('GET', `/api/reconciliations/${run.id}/export`)).text).toContain('missing,1021');

    const { result: incident } = await post(`${FLOW}/recover`, { from: '1h', wait: true });
    expect([incident.closed, invoices.length]).toEqual([true, 21]);
    const report = await call('GET', `/api/incidents/${incident.id}/report`);
    expect(report.text).toContain('Your Name');
    expect(report.headers.get('content-security-policy')).toContain('sandbox');
    expect((await call('GET', '/metrics')).text).toMatch(/^refloat_\w+\{.*flow="invoices"/m);
  });

  test("a recovery sends a held flow's backlog behind a canary", async () => {
    const { app, post, orders, invoices } = await start({ store: location() });
    await app.engine.store.hold({ flow: 'invoices', name: 'restore', who: 'restore', reason: null });
    orders.push(...Array.from({ length: 12 }, (_, id) => ({ id, total: id < 5 ? -1 : 1 })));
    await post(`${FLOW}/jobs`, { payloads: orders });
    const { result } = await post(`${FLOW}/recover`, { from: '1h', wait: true });
    expect([result.stop.code, invoices]).toEqual(['canary-failed', []]);
  });

  test('a cursor walks every run and every incident once, newest first', async () => {
    const copies = { from: 'shop', to: 'erp', key: 'body.id' };
    const { app, call, get, post } = await start({ store: location(), flows: { copies } });
    const walk = async (path) => {
      const ids = [];
      for (let page, cursor = ''; cursor !== null; cursor = page.next) {
        page = await get(`${path}limit=2${cursor && `&cursor=${cursor}`}`);
        ids.push(...page.items.map(({ id }) => id));
      }
      return ids;
    };
    const runs = [];
    while (runs.length < 3) runs.unshift((await post(`${FLOW}/reconcile`, { all: true, wait: true })).result.id);
    expect(await walk(`${FLOW}/reconciliations?`)).toEqual(runs);

    const { result } = await post(`${FLOW}/recover`, { from: '1h', wait: true });
    const at = (flow, time) => `${flow}~20200101-00000000${time}`;
    const older = [at('copies', 3), at('invoices', 2), at('copies', 2), at('invoices', 1), at('copies', 1)];
    const records = older.map((id) => ({ id, data: { ...result, id, state: id === older[0] ? 'open' : 'closed' } }));
    await app.engine.store.putRecords('incident', records);
    expect(await walk('/api/incidents?')).toEqual([result.id, ...older]);
    expect(await walk('/api/incidents?flow=copies&')).toEqual([older[0], older[2], older[4]]);
    expect(await walk('/api/incidents?open=true&')).toEqual([older[0]]);
    expect((await call('GET', '/api/incidents?cursor=2')).status).toBe(400);
  });
});

test('a backup stays on the server, and an erasure is counted before it is done', async () => {
  const { app, get, post, order } = await start({ store: 'refloat.db' });
  await order(2, { email: 'customer@example.com' });
  await post('/api/backup');
  expect(readdirSync(join(app.engine.baseDir, 'backups'))).toEqual([expect.stringMatching(/^refloat-.*\.db$/)]);
  expect(await post('/api/erase', { text: 'customer@example.com', dryRun: true })).toMatchObject({ jobs: 2 });
  expect(await post('/api/erase', { keys: [1001], dryRun: false })).toMatchObject({ jobs: 1 });
  expect([(await get('/api/jobs/1')).kept, (await get('/api/jobs/2')).kept].sort()).toEqual(['erased', 'whole']);
});

test('the OpenAPI document comes from the schemas that validate', async () => {
  const { paths } = await (await start()).get('/api/openapi.json');
  const { schema } = paths['/api/flows/{flow}/dead/discard'].post.requestBody.content['application/json'];
  expect(schema).toMatchObject({ required: ['reason'], additionalProperties: false });
  const state = paths['/api/flows/{flow}/jobs'].get.parameters.find(({ name }) => name === 'state');
  expect(state.schema.enum).toContain('awaiting');
  expect(schema.properties.atMost.description).toMatch(/^Refuses/);
  const undescribed = Object.entries(paths).filter(([, methods]) =>
    Object.values(methods).some(({ responses }) => !responses[200]?.content || !responses['4XX']),
  );
  expect(undescribed).toEqual([]);
});

test('whatever can be read after a bad day is as the OpenAPI document describes it', async () => {
  const relays = { metrics: { to: (await serveHttp(() => {})).url } };
  const { call, get, post, invoices, badDay } = await start({ relays });
  await badDay();
  invoices[0].total = 1;
  const { result } = await post(`${FLOW}/recover`, { from: '1h', wait: true });
  const ids = { jobs: 11, incidents: result.id, reconciliations: result.after.id };
  const { paths } = await get('/api/openapi.json');
  for (const template of Object.keys(paths).filter((each) => paths[each].get)) {
    const path = template
      .replace('{flow}', 'invoices')
      .replace('{source}', 'shop')
      .replace(/(\w+)\/\{id\}/, (_, kind) => `${kind}/${ids[kind]}`);
    const query =
      { '/api/story': '?key=1011', '/api/jobs': '?text=locked', '/api/workbench': '?flow=invoices' }[path] ?? '';
    expect((await call('GET', path + query)).status, path).toBe(200);
  }
});
