import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { eventually } from '../support/cli.ts';
import { TOKENS } from '../support/shop.ts';
import { PHONE, chromium, follow, press, see, seeSoon, shopFor, useBrowser, visit } from './support.ts';

const HOUR = 3_600_000;
const by = { who: 'Warehouse', reason: 'A test order' };
const section = (page, name) => page.locator('section', { has: page.getByRole('heading', { name, exact: true }) });

describe.skipIf(!chromium)('the console tells the present', { timeout: 120_000 }, () => {
  useBrowser();

  test('lists and open pages follow what others do, and a dialog counts afresh', async () => {
    const { app, url, order } = await shopFor();
    const page = await visit(`${url}/#/flows/invoices`, TOKENS.operator);
    await see(page, 'No jobs yet');
    await order(1, { total: -5 });
    await seeSoon(page, '1001');

    await follow(page, '1001');
    await see(page, 'What happened');
    await app.recovery.discardLetters({ flow: 'invoices' }, by);
    await seeSoon(page, 'A test order');
    expect(await page.getByRole('button', { name: 'Replay' }).count()).toBe(0);

    await follow(page, 'Dead letters');
    await see(page, 'No dead letters');
    await order(1, { total: -5 });
    await seeSoon(page, '1002');
    await press(page, 'Discard');
    await see(page, 'Discard 1 job');
    await press(page, 'Cancel');
    await order(1, { total: -5 });
    await seeSoon(page, '1003');
    await press(page, 'Discard');
    expect(await page.locator('dialog .danger').textContent()).toBe('Discard 2 jobs');
  });

  test("a recovery takes in what went wrong after its form was opened, and step 2 names the browser's zone", async () => {
    const { app, url, erp, order, invoices } = await shopFor({ timezone: 'Europe/Madrid' });
    erp.isDown = true;
    await order(1);
    const page = await visit(`${url}/#/recover`, TOKENS.operator, { timezoneId: 'America/Lima' });
    await see(page, 'Start the recovery');
    await order(2);
    erp.isDown = false;
    const outageEnded = Date.now();
    await press(page, 'Start the recovery');
    await see(page, 'Every difference is gone or explained');
    expect(invoices).toHaveLength(3);

    const [{ window }] = (await app.recovery.incidents()).items;
    expect(window.to).toBeGreaterThanOrEqual(outageEnded);
    const inLima = new Date(window.to).toLocaleTimeString('en-GB', { timeZone: 'America/Lima', timeStyle: 'short' });
    expect(await page.locator('.steps li p').nth(1).textContent()).toMatch(
      new RegExp(`${inLima.replace(/^0/, '')} \\(America/Lima\\)`),
    );
  });

  test('counts of differences leave out those that are explained', async () => {
    const { app, url, order } = await shopFor();
    await order(1);
    await order(4, { isLost: true });
    const compare = () => app.recovery.reconcile('invoices', { who: 'Accounts', dryRun: true });
    const earlier = await compare();
    const run = await compare();
    const page = await visit(`${url}/#/reconcile/invoices/${run.id}`, TOKENS.operator);
    await see(page, 'Explain all 4');
    await app.recovery.explain(earlier.id, { keys: ['1002'] }, by);
    await seeSoon(page, 'Explain all 3');
    await see(page, 'Missing · 3 (+ 1 explained)');
    await see(page, '3 differences');
    await press(page, 'Explain all 3');
    await see(page, 'Accept 3 differences');
    await press(page, 'Cancel');
    await app.recovery.reconcile('invoices', { who: 'Accounts' });
    await follow(page, 'Overview');
    await see(page, '3 are records that the destination was found to lack');
  });

  test('a gap that the chosen range cuts is shown from its true start', async () => {
    const { app, url } = await shopFor();
    const from = Date.now() - 50 * HOUR;
    await app.engine.store.putRecords('uptime', [
      { id: '0', data: { from: from - HOUR, to: from, sources: ['shop'] } },
    ]);
    const page = await visit(`${url}/#/losses?from=7d`, TOKENS.viewer);
    const gap = page.locator('.rows strong');
    const whole = await gap.textContent();
    await Promise.all([page.waitForResponse(/from=24h/), follow(page, '24 h')]);
    expect(await gap.textContent()).toBe(whole);
  });

  test('a change of language keeps the charts, and words the findings again', async () => {
    const { url, order } = await shopFor();
    await order(1, { total: -5 });
    const page = await visit(`${url}/#/flows/invoices`, TOKENS.viewer);
    const colours = () =>
      page
        .locator('canvas')
        .last()
        .evaluate((canvas) => {
          const pixels = new Uint32Array(
            canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.buffer,
          );
          return pixels.filter((pixel) => (pixel & 0xff) > ((pixel >> 16) & 0xff) + 100).length;
        });
    await eventually(async () => expect(await colours()).toBeGreaterThan(100));
    const english = await page.locator('.finding p').first().textContent();
    await press(page, 'Settings for Auditor');
    await page.getByLabel('Language').selectOption('es');
    await see(page, 'Trabajos por minuto');
    await page.getByText(english).waitFor({ state: 'detached' });
    expect(await colours()).toBeGreaterThan(100);
  });

  test('the report fits a phone, in the chosen theme', async () => {
    const { app, url, order } = await shopFor();
    await order(1, { isLost: true, id: 'long'.repeat(40) });
    const { id } = await app.recovery.recover('invoices', { who: 'Accounts', from: Date.now() - HOUR });
    const page = await visit(`${url}/#/recover/invoices/${id}`, TOKENS.viewer, { ...PHONE, colorScheme: 'light' });
    await press(page, 'Settings for Auditor');
    await page.getByLabel('Theme').selectOption('dark');
    await page.keyboard.press('Escape');
    const [report] = await Promise.all([page.context().waitForEvent('page'), follow(page, 'Open the report')]);
    await see(report, 'longlong');
    const edges = await report
      .locator('td')
      .evaluateAll((cells) => cells.map((cell) => cell.getBoundingClientRect().right));
    expect(Math.max(...edges)).toBeLessThanOrEqual(360);
    expect(await report.evaluate('getComputedStyle(document.body).color')).toBe('rgb(255, 255, 255)');
  });

  test('a double click acts once, however fast or slow its second half', async () => {
    const { app, url } = await shopFor();
    const page = await visit(`${url}/#/reconcile`, TOKENS.operator);
    const posts = [];
    page.on(
      'request',
      (request) =>
        /flows/.test(request.url()) && request.method() === 'POST' && posts.push(request.url().split('/').at(-1)),
    );
    const compare = page.getByRole('button', { name: 'Compare now' });
    await compare.evaluate((button) => [button.click(), button.click()]);
    await see(page, 'Both ends agree');
    await page.locator('[aria-busy=true]').waitFor({ state: 'detached' });
    await compare.dispatchEvent('click', { detail: 2 });

    await app.pause('invoices');
    await page.goto(`${url}/#/flows/invoices`);
    await page.getByRole('button', { name: 'Resume' }).dblclick();
    await see(page, 'Resumed');
    expect(posts).toEqual(['reconcile', 'resume']);
  });

  test('History names keys, keeps a pause in view beside a bulk action, and the export says who closed what', async () => {
    const { app, url, order } = await shopFor();
    await order(31, { total: -5 });
    await app.pause('invoices');
    await app.recovery.resolveLetters({ flow: 'invoices', key: '1007' }, { who: 'Accounts', reason: 'Booked by hand' });
    await app.recovery.discardLetters({ flow: 'invoices' }, by);
    await app.resume('invoices');
    const page = await visit(`${url}/#/flows/invoices`, TOKENS.viewer);
    await see(page, 'Resumed');
    expect(await section(page, 'History').locator('li > :first-child').allTextContents()).toEqual([
      'Resumed',
      expect.stringMatching(/^Discarded30 jobs(10\d\d){3}…A test order$/),
      'Resolved1007Booked by hand',
      'Paused',
    ]);

    await page.goto(`${url}/#/dead/invoices?state=resolved`);
    const [download] = await Promise.all([page.waitForEvent('download'), follow(page, 'CSV')]);
    expect(readFileSync(await download.path(), 'utf8')).toMatch(
      /closedBy,closedBecause\r?\n.*,Accounts,Booked by hand\r?\n$/,
    );
  });

  test("a waiting job's row gives its reason", async () => {
    const handler = () => {
      throw new Error('The mail server is full');
    };
    const mail = { key: 'body.id', idempotency: 'upsert', retry: { backoff: ['10m'] }, handler };
    const { app, url } = await shopFor({ flows: { mail } });
    await app.add('mail', { id: 1 });
    const page = await visit(`${url}/#/flows/mail`, TOKENS.viewer);
    await seeSoon(page, /The mail server is full · Next attempt: /);
    await app.pause('mail');
    await app.add('mail', { id: 2 });
    await seeSoon(page, /^Paused · The mail server is full$/);
    await page.locator('.reason', { hasText: /^Paused$/ }).waitFor();
  });
});
