import { expect, test } from 'vitest';
import { FLOW, startApi } from '../support/api.ts';
import { TOKENS } from '../support/shop.ts';

test('each request is answered in the language that it asks for', async () => {
  const { url, get, post } = await startApi();
  await post(`${FLOW}/pause`, { reason: 'No job is waiting' });
  const headers = { authorization: `Bearer ${TOKENS.operator}`, 'refloat-language': 'es' };
  const spanish = await (await fetch(`${url}/api/doctor`, { headers })).text();
  expect(spanish).toMatch(/invoices lleva \S+ en pausa, por [^:]+: No job is waiting\. No hay trabajos en espera\./);
  expect(JSON.stringify(await get('/api/doctor'))).toContain('invoices has been paused for');
});

test.each([
  ['/api/flows/invoces/jobs?', 404, 'unknown_flow', 'No existe el flujo "invoces".', '¿Querías decir "invoices"?'],
  [`${FLOW}/jobs?from=36&`, 400, 'invalid_time', '"36" no tiene unidad.', expect.stringMatching(/^Escribe/)],
  ['/api/jobs/99?', 404, 'unknown_job', 'No existe el trabajo 99.', expect.stringMatching(/^Los ids/)],
])('the error of %s keeps its status and code in Spanish', async (path, status, code, message, hint) => {
  const { call } = await startApi();
  expect(await call('GET', `${path}language=es`)).toMatchObject({ status, json: { error: { code, message, hint } } });
});

test('a language that Refloat lacks is refused', async () => {
  const { call } = await startApi();
  const { status, json } = await call('GET', '/api/status?language=fr');
  expect([status, json.error.message]).toEqual([400, 'The language must be en or es.']);
});

test('a finding that was stored as text is shown as it is', async () => {
  const audit = { url: 'sqlite:shop.db', original: 'a', rewrite: 'b', by: 'id' };
  const { app, get } = await startApi({ audits: { items: audit } });
  const evidence = 'Audit "items": The rewrite differs from the original: 1 row with other values.';
  const finding = { code: 'audit-drift', severity: 'warning', flow: null, evidence, advice: 'Mend it.' };
  const notes = app.engine.store.notes('audits');
  await expect.poll(() => notes.get('last:items')).toBeDefined();
  await notes.set('last:items', { at: await app.engine.store.now(), findings: [finding] });
  expect((await get('/api/doctor?language=es')).findings).toContainEqual({ ...finding, flows: [] });
});
