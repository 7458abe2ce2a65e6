import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { testApp } from '../support/app.ts';
import { project } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';

const flowTo = (url) => ({
  destinations: { erp: { http: { url }, idempotency: 'upsert', key: 'id', list: { file: { path: 'invoices.csv' } } } },
  sources: { shop: { list: { file: { path: 'orders.csv' } } } },
  flows: { invoices: { from: 'shop', to: 'erp', key: 'body.id' } },
});

test('a dry run, a mistyped pause and a serve that fails leave no store behind', async () => {
  const erp = await serveHttp(() => {});
  const config = flowTo(erp.url);
  const sites = [config, config, { ...config, listen: new URL(erp.url).host }, { ...config, destinations: {} }].map(
    (each) => project(each),
  );
  const [dry, mistyped, taken, wrong] = sites;
  dry.write('orders.csv', 'id\n1\n2\n');
  dry.write('invoices.csv', 'id\n1\n');
  const results = await Promise.all([
    dry.json('reconcile', 'invoices', '--all', '--dry-run'),
    mistyped.json('pause', 'invoces'),
    taken.json('serve'),
    wrong.json('serve'),
  ]);
  expect(results).toMatchObject([
    { counts: { matched: 1, missing: 1 } },
    { error: { code: 'unknown_flow' } },
    { error: { code: 'cannot_listen' } },
    { error: { message: expect.stringContaining('There is no destination "erp"') } },
  ]);
  expect(sites.map(({ dir }) => existsSync(join(dir, 'refloat.db')))).toEqual([false, false, false, false]);
}, 90_000);

test('a flow can be paused while its config has mistakes', async () => {
  const site = project({ ...flowTo('${NOT_SET}'), colour: 'red' });
  expect(await site.json('pause', 'invoices', '--by', 'Ana')).toMatchObject({ flow: 'invoices', wasPaused: false });
  site.configure(flowTo('http://127.0.0.1:1'));
  expect((await site.json('status')).flows.invoices.holds).toMatchObject([{ name: 'person', who: 'Ana' }]);
}, 90_000);

test.each(['checking', 'adding'])('an add that is interrupted while %s says how far it got', async (stage) => {
  const site = project();
  const lines = Array.from({ length: 12_000 }, (_, id) => JSON.stringify({ id, note: 'x'.repeat(200) }));
  site.write('orders.jsonl', lines.join('\n'));
  const app = await testApp({ flows: { q: { key: 'body.id', idempotency: 'upsert', handler() {} } } });
  await app.pause('q');
  const stop = new AbortController();
  const onProgress = (reached) => reached === stage && stop.abort(new Error('Interrupted.'));
  const error = await app
    .addFile('q', join(site.dir, 'orders.jsonl'), { signal: stop.signal, onProgress })
    .catch((e) => e);
  const { waiting } = await app.counts('q');
  expect([error.code, waiting < lines.length]).toEqual(['interrupted', true]);
  const said = stage === 'adding' ? `${waiting} jobs were added` : 'Nothing was added';
  expect(error.hint.replaceAll(',', '')).toContain(said);
});
