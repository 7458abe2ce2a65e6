import { expect, test } from 'vitest';
import { WHO, range, running } from '../support/recovery.ts';

test("reports and runbooks follow the config's language, and the library's answers stay English", async () => {
  const t = await running({}, { language: 'es' });
  t.order(1);
  const incident = await t.recover();
  expect(incident.steps[3]).toMatchObject({
    title: 'Reconcile',
    summary: '0 matched, 1 missing. Filed 1 dead letter.',
  });

  const report = await t.recovery.report(incident.id, 'html');
  expect(report).toContain('<html lang="es">');
  expect(report).toContain('Cerrado tras contar en el destino: 1 cuadra.');
  expect(report).toContain('0 cuadran, 1 falta. 1 pasó a fallidos.');
  expect(report).toContain('Nunca llegó a Refloat.');
  expect(await t.recovery.report(incident.id, 'markdown', 'en')).toContain('It never reached Refloat.');
  expect(t.recovery.runbook('invoices')).toContain('4. **Reconciliar.** Compara shop con ledger');
});

test('an explanation that was stored with its detail as text still covers that difference, and no other', async () => {
  const t = await running();
  t.order(1);
  range(2).forEach(() => t.invoice(1));
  const data = { ...WHO, reason: 'Credited.', at: Date.now(), detail: '2 records at the destination.' };
  await t.app.engine.store.putRecords('explanation', [{ id: 'invoices/duplicated/1', data }]);
  expect(await t.reconcile()).toMatchObject({ unexplained: 0, counts: { duplicated: 1 } });
  t.invoice(1);
  expect(await t.reconcile()).toMatchObject({ unexplained: 1 });
});
