import axe from 'axe-core';
import { describe, expect, test } from 'vitest';
import { eventually } from '../support/cli.ts';
import { TOKENS } from '../support/shop.ts';
import { PHONE, chromium, see, shopFor, useBrowser, visit } from './support.ts';

describe.skipIf(!chromium)('the search over all flows', { timeout: 120_000 }, () => {
  useBrowser();

  test("tells an order's story on a phone, in Spanish and by keyboard", async () => {
    const transform = '{ "id": body.id, "total": body.total, "reference": "WEB-" & body.id }';
    const { app, url, order } = await shopFor({
      flows: {
        invoices: { from: 'shop', to: 'erp', key: 'body.id', transform },
        labels: { from: 'shop', key: 'body.id', idempotency: 'upsert', handler() {} },
      },
    });
    await order(1, { name: '<b>NÚÑEZ</b>' });
    await order(1, { total: -5, note: 'Replaces 1001' });
    await app.recovery.discardLetters({ flow: 'invoices' }, { who: 'Ana', reason: 'Pedido de prueba' });
    await app.recovery.reconcile('invoices', { who: 'Ana' });
    const page = await visit(url, TOKENS.viewer, { ...PHONE, locale: 'es-ES', reducedMotion: 'reduce' });
    const { keyboard } = page;
    const isFocused = (locator) => locator.evaluate((element) => element === document.activeElement);
    async function find(text: string) {
      await keyboard.press('ControlOrMeta+a');
      await keyboard.type(text);
      await keyboard.press('Enter');
    }

    const link = page.getByRole('link', { name: 'Buscar un pedido' });
    await link.waitFor();
    for (let presses = 0; presses < 30 && !(await isFocused(link)); presses++) await keyboard.press('Tab');
    await keyboard.press('Enter');
    await eventually(async () => expect(await isFocused(page.getByRole('searchbox'))).toBe(true));
    await find(' #1001');
    const invoice = page.getByRole('article', { name: 'invoices' });
    expect(await invoice.innerText()).toMatch(/Lo que se envió.*WEB-1001.*"invoice": 1.*Visto por última vez/s);
    await page.getByRole('article', { name: 'labels' }).waitFor();
    await eventually(async () => expect(await page.locator('.job-row .key').allInnerTexts()).toEqual(['1002', '1002']));
    expect(await page.locator('h2').allInnerTexts()).toEqual([
      'Qué ha pasado con #1001',
      'Otros trabajos que lo mencionan',
    ]);
    await page.evaluate(axe.source);
    expect((await page.evaluate('axe.run()')).violations.map(({ id }) => id)).toEqual([]);
    expect(await page.evaluate('document.documentElement.scrollWidth - innerWidth')).toBe(0);

    await find('1002');
    await see(page, 'Pedido de prueba');
    await find('núñez');
    await eventually(async () => expect(await page.locator('.job-row .key').allInnerTexts()).toEqual(['1001', '1001']));
    await page.goBack();
    await eventually(async () => expect(await page.getByRole('searchbox').inputValue()).toBe('1002'));

    // With the clock stopped, only the second Enter can bring the order that has come meanwhile.
    await find('1003');
    await page.locator('.empty').waitFor();
    await page.clock.pauseAt((await page.evaluate('Date.now()')) + 500);
    await order(1);
    const asked = page.waitForResponse(/story\?key=1003/);
    await keyboard.press('Enter');
    expect((await (await asked).json()).jobs).toHaveLength(2);
  });
});
