import { describe, expect, test } from 'vitest';
import { eventually } from '../support/cli.ts';
import { TOKENS } from '../support/shop.ts';
import { chromium, follow, press, see, seeSoon, shopFor, useBrowser, visit } from './support.ts';

describe.skipIf(!chromium)('the overview', { timeout: 120_000 }, () => {
  useBrowser();

  test("shows the library's three answers, and acknowledges only what the person saw", async () => {
    const { app, url } = await shopFor();
    const page = await visit(url, TOKENS.operator);
    const answers = () => page.locator('.question .answer').allTextContents();
    await see(page, 'Nothing is wrong');
    expect(await answers()).toEqual(['Nothing is wrong', 'No sign of a loss', 'Nothing']);

    // Reconciling would close the gap, so it is held as in a recovery.
    await app.engine.store.hold({ flow: 'invoices', name: 'restore', who: 'Warehouse', reason: null });
    async function refuseOne(requests: number) {
      app.engine.count('source:shop', 'tooLarge');
      const sum = expect.stringContaining(`refused ${requests} request`);
      await eventually(async () => expect((await app.doctor.examine()).at(-1).evidence).toEqual(sum));
    }
    await refuseOne(1);
    await seeSoon(page, 'Webhooks are being refused');
    const { wrong, lost, next } = await app.doctor.verdict();
    expect(await answers()).toEqual([wrong.text, lost.text, next.text]);
    expect(lost.level).not.toBe('green');

    await press(page, 'Acknowledge');
    await refuseOne(2);
    await page.locator('dialog .primary').click();
    await see(page, 'It has changed since you saw it');
    await press(page, 'Cancel');
    await seeSoon(page, 'refused 2 requests over');
    await press(page, 'Acknowledge');
    await page.getByLabel('Reason').fill('A stranger');
    await page.locator('dialog .primary').click();
    await seeSoon(page, 'No new sign of a loss');
    expect((await app.doctor.verdict()).acknowledged).toMatchObject([{ code: 'events-refused', reason: 'A stranger' }]);
    await follow(page, 'See each source');
    await see(page, 'has acknowledged it');
  });
});
