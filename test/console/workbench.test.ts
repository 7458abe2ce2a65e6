import axe from 'axe-core';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { eventually } from '../support/cli.ts';
import { TOKENS } from '../support/shop.ts';
import { chromium, follow, PHONE, press, see, seeSoon, shopFor, useBrowser, visit } from './support.ts';

const FORMS = { sources: { forms: { webhook: { provider: 'token', secret: 'the-forms-token' } } } };
const SIGNUP = { ref: 'A-17', customer: { email: 'ana@example.com' }, total: '19.90' };

const postForm = (app, token = 'the-forms-token') =>
  app.hooks.fetch(
    new Request('http://localhost/hooks/forms', {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: JSON.stringify(SIGNUP),
    }),
  );

const showsBody = (page, body) =>
  eventually(async () => expect(JSON.parse(await page.locator('.request-body').first().innerText())).toEqual(body));

async function audit(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"] })');
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
  expect(await page.evaluate('document.documentElement.scrollWidth - innerWidth')).toBe(0);
  const tabs = await page
    .locator('.places a')
    .evaluateAll((links) => links.map((link) => link.scrollWidth - link.clientWidth));
  expect(Math.max(...tabs)).toBe(0);
}

async function tabTo(page, target) {
  for (let presses = 0; presses < 40; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press('Tab');
  }
  throw new Error(`The keyboard cannot reach ${target}`);
}

describe.skipIf(!chromium)('the workbench', () => {
  useBrowser();

  test('by keyboard: an event arrives, is mapped with completion, and its YAML is copied', async () => {
    const { app, url, invoices } = await shopFor(FORMS);
    const options = { permissions: ['clipboard-read', 'clipboard-write'], reducedMotion: 'reduce' };
    const page = await visit(`${url}/#/inbox/forms`, TOKENS.operator, options);
    await see(page, 'Nothing has arrived yet');
    await postForm(app, 'a-wrong-token');
    await postForm(app);
    await seeSoon(page, 'Not authentic');
    await seeSoon(page, 'ana@example.com');
    await audit(page);

    await tabTo(page, page.getByRole('link', { name: /^Event \d+/ }));
    await page.keyboard.press('Enter');
    await see(page, 'No key: body.id is missing.');
    await tabTo(page, page.getByLabel('Key', { exact: true }));
    await page.keyboard.press('Control+A');
    await page.keyboard.type('body.r');
    await page.keyboard.press('Enter');
    await showsBody(page, SIGNUP);
    await page.keyboard.press('Tab');
    await page.keyboard.type('{ "to": ema');
    await page.getByRole('option', { name: /body\.customer\.email/ }).waitFor();
    await see(page, 'There is a mistake in transform.');
    await audit(page);
    await page.keyboard.press('Enter');
    await page.keyboard.type(', "cents": body.total * 100 }');
    await showsBody(page, { to: 'ana@example.com', cents: 1990 });

    await tabTo(page, page.getByRole('button', { name: 'Try on 1 kept event' }));
    await page.keyboard.press('Enter');
    await see(page, '1 ready, 0 filtered, 0 failed');
    await tabTo(page, page.getByRole('button', { name: 'Copy YAML' }));
    await page.keyboard.press('Enter');
    await see(page, 'Copied.');
    expect(parse(await page.evaluate(() => navigator.clipboard.readText())).flows['forms-to-erp']).toEqual({
      from: 'forms',
      to: 'erp',
      key: 'body.ref',
      transform: '{ "to": body.customer.email, "cents": body.total * 100 }',
    });
    expect(invoices).toEqual([]);
  });

  test('on a phone, in Spanish: a draft is tried on history, and kept events are delivered', async () => {
    const { app, url, order, invoices } = await shopFor();
    await order(3);
    await app.engine.store.keepEvent('shop', { body: '{"id":7,"total":5}' });
    const page = await visit(url, TOKENS.operator, { ...PHONE, locale: 'es', hasTouch: true, reducedMotion: 'reduce' });
    await follow(page, 'Entrada');
    await see(page, '1 evento guardado');
    await audit(page);
    await follow(page, '1002');
    await showsBody(page, { id: 1002, total: 19.9 });

    const transform = page.getByLabel('Transformación');
    await transform.pressSequentially('{ "id": body.id, "total": 100 * tot');
    await page.getByRole('option', { name: /body\.total/ }).tap();
    await page.keyboard.type(' }');
    await showsBody(page, { id: 1002, total: 1990 });
    await press(page, 'Probar con los últimos 200 trabajos');
    await see(page, 'cuya suma pasa de 59,7 a 5.970');
    await audit(page);

    await transform.fill('$number("x")');
    await page.locator('.expression mark', { hasText: '$number(' }).waitFor();
    expect(await page.getByText('cuya suma').count()).toBe(0);
    await audit(page);

    await follow(page, 'Entrada');
    await press(page, 'Entregar');
    await press(page, 'Entregar 1 evento');
    await eventually(() => expect(invoices.map((invoice) => invoice.order)).toContain(7));
  });
});
