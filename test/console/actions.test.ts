import { describe, expect, test } from 'vitest';
import { FLOW, apiClient } from '../support/api.ts';
import { eventually } from '../support/cli.ts';
import { TOKENS } from '../support/shop.ts';
import { chromium, press, see, shopFor, useBrowser, visit } from './support.ts';

const other = { who: 'Warehouse' };

describe.skipIf(!chromium)("the console's controls do what they say", { timeout: 120_000 }, () => {
  useBrowser();

  test('an edit that someone else has overtaken is not saved', async () => {
    const { app, url, order } = await shopFor();
    await order(1, { total: -5 });
    const [{ id }] = (await app.jobs({ flow: 'invoices' })).items;
    const page = await visit(`${url}/#/jobs/${id}`, TOKENS.operator);
    await press(page, 'Edit');
    await page.getByRole('textbox', { name: 'Payload' }).fill('{"id":1001,"total":6}');
    await app.recovery.editLetter(id, '{"id":1001,"total":5}', other);
    await see(page, 'Original payload');
    await press(page, 'Save');
    await see(page, 'Warehouse has edited this letter meanwhile');
    expect((await app.job(id)).editedBody).toBe('{"id":1001,"total":5}');
  });

  test('Carry on, pressed just after someone has abandoned, opens nothing', async () => {
    const { app, url, order, erp, invoices } = await shopFor();
    await order(20, { isLost: true });
    erp.dropsWrites = true;
    const { id } = await app.recovery.recover('invoices', { ...other, from: 0 });
    erp.dropsWrites = false;
    const page = await visit(`${url}/#/recover/invoices/${id}`, TOKENS.operator);
    await page.route('**/invoices/recover', async (route) => {
      await app.recovery.abandon('invoices', { ...other, reason: 'By hand' });
      await route.continue();
    });
    const [answer] = await Promise.all([page.waitForResponse('**/invoices/recover'), press(page, 'Carry on')]);
    expect(await answer.text()).toContain('Warehouse has ended this incident');
    await see(page, 'Abandoned: By hand');
    expect([invoices, (await app.recovery.incidents()).items.length]).toEqual([[], 1]);
  });

  test("stopping a comparison leaves someone else's recovery running, and its own Stop ends it", async () => {
    const { app, url, order, erp, invoices } = await shopFor();
    await order(30, { isLost: true });
    const gate = Promise.withResolvers();
    erp.gate = gate.promise;
    const recovering = app.recovery.recover('invoices', { ...other, from: 0 }).catch((error) => error);
    await eventually(async () => expect((await app.status()).flows.invoices.running).toBe(5));
    await apiClient(url).post(`${FLOW}/work/stop`, { only: 'comparing' });
    expect(await app.recovery.isBusy('invoices')).toBe(true);

    const [{ id }] = (await app.recovery.incidents()).items;
    const page = await visit(`${url}/#/recover/invoices/${id}`, TOKENS.operator);
    await press(page, 'Stop');
    await eventually(async () => expect(await app.engine.store.getRecords('stop', ['invoices'])).toHaveLength(1));
    gate.resolve();
    expect((await recovering).message).toBe('Accounts stopped it.');
    await see(page, 'Carry on');
    expect(await app.recovery.incident(id)).toMatchObject({ replay: { delivered: invoices.length, queued: 0 } });
    expect(invoices.length).toBeLessThan(30);
  });
});
