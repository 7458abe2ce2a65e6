import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { openConfig } from '../../src/config/open.ts';
import { readConfig } from '../../src/config/read.ts';
import { Workbench } from '../../src/trial/workbench.ts';
import { apiClient, FLOW, startApi } from '../support/api.ts';
import { project } from '../support/cli.ts';
import { ERP_SECRET, TOKENS } from '../support/shop.ts';

const ORDER = '{"id":9007199254740993,"total":19.90,"lines":[{"sku":"A","unit price":1.10},{"sku":"B"}]}';

async function bench(more = {}) {
  const api = await startApi(more);
  const preview = (draft, text = ORDER) => api.post('/api/workbench/preview', { flow: 'invoices', draft, text });
  return { ...api, preview };
}

test('the API tries payloads, a file, a stored job and history', async () => {
  const { call, get, post, order } = await bench();
  await order(2);
  const [{ id }] = (await get(`${FLOW}/jobs`)).items;
  expect((await post(`${FLOW}/try`, { payloads: [{ id: 1 }, {}] })).items).toMatchObject([
    { key: '1', request: { method: 'POST', body: '{"id":1}', headers: { authorization: 'Bearer [secret]' } } },
    { error: 'No key: body.id is missing.' },
  ]);
  expect((await call('PUT', `${FLOW}/try/orders.csv`, 'id,total\n7,1.50\n', 'text/csv')).json.items).toMatchObject([
    { key: '7', place: 'orders.csv, line 2' },
  ]);
  expect((await post(`${FLOW}/try`, { job: id })).ready).toBe(1);
  expect((await post(`${FLOW}/try`, {})).error.code).toBe('invalid_request');
  expect(await post(`${FLOW}/try-history`)).toMatchObject({ tried: 2, changed: 0, items: [] });
  const draft = { transform: '{ "id": body.id, "total": body.total * 100 }' };
  expect((await post(`${FLOW}/try-history?language=es`, { draft })).summary).toBe(
    '0 iguales; 2 difieren en `total`, cuya suma pasa de 39,8 a 3.980.',
  );
});

test('a draft gives what the same expressions give in the config, digit for digit', async () => {
  const drafts = [
    { key: 'body.id', transform: '{ "id": body.id, "total": body.total, "tax": body.total * 0.1, "none": null }' },
    { key: 'hash', transform: 'body.total' },
    { key: '[body.sku, 1]', split: 'body.lines', filter: 'body.`unit price` > 1', transform: '[body]' },
    { key: 'body.id', transform: 'body.nothing' },
    { key: 'body.id', filter: '$number(body.lines[0].sku)' },
  ];
  const flows = Object.fromEntries(drafts.map((draft, at) => [`written${at}`, { to: 'erp', ...draft }]));
  const { preview, post } = await bench({ flows });
  const essence = ({ items }) => items.map(({ request, ...item }) => ({ ...item, body: request?.body }));
  for (const [at, draft] of drafts.entries())
    expect(essence((await preview(draft)).trial)).toEqual(
      essence(await post(`/api/flows/written${at}/try`, { text: ORDER })),
    );
});

test('it offers the fields of the event and of an item, and points at what the config would be refused for', async () => {
  const { preview } = await bench();
  const { eventFields, fields, mistake } = await preview({ split: 'body.lines', transform: '{ "a": body.sku,, }' });
  expect(eventFields).toContainEqual({ path: 'body.total', example: '19.90' });
  expect(fields).toContainEqual({ path: 'body.`unit price`', example: '1.10' });
  expect(mistake.errorAt).toMatchObject({ setting: 'transform', position: 17 });
  expect((await preview({ key: 'id' })).mistake.error).toMatch(/Did you mean body\.id/);
  expect((await preview({ key: ' ' })).mistake.errorAt.setting).toBe('key');
});

test("a draft is an operator's to run, and sees no secret", async () => {
  const { preview, url } = await bench();
  const { trial } = await preview(
    { transform: '$uppercase(body.note)' },
    JSON.stringify({ id: 1, note: `is ${ERP_SECRET}` }),
  );
  expect(trial.items[0].request.body).toBe('"IS [SECRET]"');
  const viewer = apiClient(url, TOKENS.viewer);
  for (const path of ['/api/workbench/preview', '/api/workbench/try-kept', `${FLOW}/try-history`])
    expect((await viewer.post(path, { flow: 'invoices' })).error.code).toBe('read_only');
});

test('webhooks are taken while a draft never ends, and the next draft works', async () => {
  const { preview, post, order, invoices } = await bench();
  await order(5, { note: `${'a'.repeat(60)}!` });
  let isOver = false;
  const endless = post(`${FLOW}/try-history`, { draft: { filter: '$contains(body.note, /^(a+)+$/)' } }).finally(
    () => (isOver = true),
  );
  while (!isOver && invoices.length < 25) await order(1);
  expect(isOver).toBe(false);
  const { items } = await endless;
  expect(items.at(-1).error).toMatch(/too much time or memory/);
  expect((await preview({ transform: '$pad("", 400000000, "xy")' })).trial.failed).toBe(1);
  expect((await preview({ transform: '1 + 1' })).trial.items[0].request.body).toBe('2');
});

test('a new flow is drafted on kept events, and those are handed over or discarded', async () => {
  const { app, get, post } = await bench({ sources: { forms: { webhook: { provider: 'none' } } } });
  await app.hooks.fetch(
    new Request('http://localhost/hooks/forms', { method: 'POST', body: new URLSearchParams({ ref: 'A 1' }) }),
  );
  expect((await get('/api/sources')).items).toEqual(['shop', 'forms']);
  const { kept } = await get('/api/sources/forms/inbox');
  expect(await get('/api/workbench?source=forms')).toMatchObject({ isNew: true, destinations: ['erp'] });
  const subject = { source: 'forms', to: 'erp', draft: { key: 'body.ref' } };
  const { trial, yaml } = await post('/api/workbench/preview', { ...subject, job: kept.newest });
  expect(trial.items).toMatchObject([{ key: 'A 1', request: { body: 'ref=A+1' } }]);
  expect(parse(yaml)).toEqual({ flows: { 'forms-to-erp': { from: 'forms', to: 'erp', key: 'body.ref' } } });
  expect((await post('/api/workbench/try-kept', { source: 'forms' })).failed).toBe(1);
  expect((await post('/api/sources/forms/inbox/hand', { upTo: kept.newest })).error.code).toBe('no_flow');
  expect(await post('/api/sources/forms/inbox/discard', { upTo: kept.newest })).toEqual({ count: 1 });
});

test("a config's variables stay variables, in the draft and in its YAML", async () => {
  const transform = '{ "token": "${ERP_TOKEN}", "plain": "$${x}" }';
  const { dir } = project({
    destinations: { erp: { http: { url: 'http://127.0.0.1:9' }, idempotency: 'key' } },
    flows: { invoices: { to: 'erp', key: 'body.id', transform } },
  });
  const config = readConfig(join(dir, 'refloat.yml'), undefined, { ERP_TOKEN: 'a-real-token' });
  const app = await openConfig(config, { store: ':memory:', log: 'silent' });
  onTestFinished(() => app.stop());
  const workbench = new Workbench(app.engine, app.context.workbench);
  const { settings } = await workbench.open({ flow: 'invoices' });
  const { trial, yaml } = await workbench.preview(
    { flow: 'invoices' },
    { transform: settings.transform },
    { text: ORDER },
  );
  expect(trial.items[0].request.body).toBe('{"token":"${ERP_TOKEN}","plain":"${x}"}');
  expect(parse(yaml).flows.invoices).toEqual({ transform });
});
