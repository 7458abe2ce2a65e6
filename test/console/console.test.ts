import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import axe from 'axe-core';
import express from 'express';
import { describe, expect, onTestFinished, test } from 'vitest';
import { signInLink } from '../../src/server/admin/index.ts';
import { CLI, eventually } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';
import { findProgram } from '../support/programs.ts';
import { scratchDir } from '../support/scratch.ts';
import { TOKENS } from '../support/shop.ts';
import { PHONE, chromium, follow, press, see, shopFor, signIn, useBrowser, visit } from './support.ts';

describe.skipIf(!chromium)('the console', { timeout: 120_000 }, () => {
  useBrowser();

  test('leads from a finding to a closed incident, on a phone, though the tab is closed halfway', async () => {
    const { url, erp, orders, invoices, order, badDay } = await shopFor();
    await badDay();
    await order(1, { total: -5 });
    const first = await visit(url, TOKENS.operator, PHONE);
    await see(first, 'Some jobs need a person');
    await follow(first, 'Review dead letters');
    await see(first, 'Ran out of attempts');
    await follow(first, 'Recover');
    let open;
    erp.gate = new Promise((resolve) => (open = resolve));
    await press(first, 'Start the recovery');
    await see(first, 'This runs in the server');
    const page = await first.context().newPage();
    await first.close();
    open();
    await eventually(() => expect(invoices).toHaveLength(21));

    await page.goto(url);
    await follow(page, 'Continue the recovery');
    await see(page, 'It stopped, and needs you');
    await see(page, 'Seen at the destination');
    await press(page, 'Explain');
    await page.getByLabel('Reason').fill('A refund, not an order');
    await press(page, 'Accept 1 difference');
    await see(page, 'Explained by Accounts');
    await press(page, 'Carry on');
    const [report] = await Promise.all([page.context().waitForEvent('page'), follow(page, 'Open the report')]);
    await see(report, 'A refund, not an order');

    expect(invoices.map((each) => each.order).sort()).toEqual(orders.slice(0, 21).map(({ id }) => id));
    await page.bringToFront();
    await follow(page, 'Overview');
    await see(page, 'Nothing is wrong');
  });

  test('signs in by token or link, under a path of another server, and signs out', async () => {
    const { app } = await shopFor();
    const server = express()
      .use('/ops/refloat', (await app.admin()).handle)
      .listen(0, '127.0.0.1');
    await once(server, 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    const url = `http://127.0.0.1:${server.address().port}/ops/refloat`;

    const page = await visit(`${url}#/flows/invoices`, 'a-wrong-token');
    await see(page, 'That token is not valid.');
    await signIn(page, TOKENS.viewer);
    await see(page, 'No jobs yet');
    expect(await page.getByRole('button', { name: 'Pause' }).isDisabled()).toBe(true);
    expect(await page.context().cookies()).toMatchObject([{ httpOnly: true, path: '/ops/refloat/api' }]);
    await press(page, 'Settings for Auditor');
    await press(page, 'Sign out');
    await see(page, 'Sign in to Refloat');

    const link = signInLink(app.context, url);
    await page.goto(link);
    await see(page, 'Nothing is wrong');
    expect(page.url()).toBe(`${url}/#/`);
    await page.goto(link);
    await page.waitForURL(`${url}/#/`);
    await see(page, 'Nothing is wrong');
    await see(await visit(link), 'That link has been used');
  });

  test('shows markup as text and large ids exactly, and sends an edit as it was typed', async () => {
    const { app, url, webhook, settled, invoices } = await shopFor();
    const markup = "<img src=x onerror=alert(1)></pre><script>alert(2)</script><a href='javascript:alert(3)'>x</a>";
    await webhook(`{"id":"${markup}","customer":9007199254740993,"total":-1.50,"complaint":"${markup}"}`);
    await settled();
    const page = await visit(`${url}/#/dead`, TOKENS.operator);
    await follow(page, markup);
    const payload = await page.getByRole('group', { name: 'Payload' }).textContent();
    expect(payload).toContain(`"id": "${markup}",\n  "customer": 9007199254740993,\n  "total": -1.50`);
    expect(await page.locator('figure', { hasText: 'What the destination said' }).textContent()).toContain(markup);
    expect(await page.locator('main :is(img, script, [href^=javascript])').count()).toBe(0);

    await press(page, 'Edit');
    await page.getByRole('textbox', { name: 'Payload' }).fill(payload.replace('-1.50', '1.50'));
    await press(page, 'Save');
    await see(page, 'Original payload');
    await press(page, 'Replay');
    await press(page, 'Replay 1 job');
    await see(page, 'Seen at the destination');
    expect(invoices).toEqual([{ order: markup, total: 1.5 }]);
    const [{ id }] = (await app.jobs({ flow: 'invoices' })).items;
    expect((await app.job(id)).editedBody).toContain('9007199254740993');
  });

  test('counts before a bulk action, stops at a failed canary, and works by keyboard', async () => {
    const { app, url, erp, badDay } = await shopFor();
    await badDay();
    erp.dropsWrites = true;
    const page = await visit(`${url}/#/dead`, TOKENS.operator);
    await press(page, 'Replay');
    await press(page, 'Replay 8 jobs');
    await see(page, 'lacks 5 of the canary');

    await page.getByRole('searchbox').fill('1018');
    await page.keyboard.press('Enter');
    await see(page, 'All that match');
    expect(page.url()).toContain('#/dead/invoices?text=1018');
    await page.getByRole('button', { name: 'Discard' }).last().press('Enter');
    await see(page, 'Discard 1 job');
    await page.keyboard.type('A test order');
    await page.keyboard.press('Enter');
    await see(page, 'No job matches');
    expect((await app.status()).flows.invoices).toMatchObject({ dead: 8, openLetters: 7 });

    await page.goto(`${url}/#/flows/invoices`);
    await press(page, 'Pause');
    await page.keyboard.press('Enter');
    await press(page, 'Resume');
    await see(page, 'Resumed');
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.goto(`${url}/#/dead`).then(() => follow(page, 'CSV')),
    ]);
    expect(readFileSync(await download.path(), 'utf8')).toContain('1011');
  });

  test('sends a letter in doubt only once the risk is ticked', async () => {
    let sends = 0;
    const handler = () => {
      if (++sends === 1) throw new Error('The line dropped');
    };
    const { app, url } = await shopFor({ flows: { mail: { key: 'body.id', idempotency: 'none', handler } } });
    await app.add('mail', { id: 1 });
    await eventually(async () => expect((await app.status()).flows.mail.openLetters).toBe(1));
    const page = await visit(`${url}/#/dead/mail`, TOKENS.operator);
    await press(page, 'Replay');
    await press(page, 'Replay 1 job');
    await see(page, 'Finished');
    expect(sends).toBe(1);
    await press(page, 'Replay');
    await page.getByLabel('Send those in doubt too').check();
    await press(page, 'Replay 1 job');
    await eventually(() => expect(sends).toBe(2));
  });

  test('compares on request, abandons an incident, and replays a conflict under a new key', async () => {
    const { app, url, invoices, order, webhook } = await shopFor();
    await order(1);
    await order(1, { total: -5 });
    const page = await visit(`${url}/#/reconcile`, TOKENS.operator);
    await press(page, 'Compare now');
    await see(page, '1 difference');

    await follow(page, 'Recover');
    await press(page, 'Start the recovery');
    await press(page, 'Abandon');
    await page.getByLabel('Reason').fill('Booked by hand');
    await page.keyboard.press('Enter');
    await see(page, 'Abandoned: Booked by hand');
    expect((await app.status()).flows.invoices.holds).toEqual([]);

    await webhook('{"id":1001,"total":7}');
    await follow(page, 'Overview');
    await follow(page, 'See the conflicts');
    await follow(page, '1001');
    await press(page, 'Replay');
    await page.getByLabel('New key').fill('1001-b');
    await press(page, 'Replay 1 job');
    await eventually(() => expect(invoices.map(({ total }) => total)).toEqual([19.9, 7]));
  });

  test('tells the bad day in Spanish, but for what the destination said', async () => {
    const { url, order, badDay } = await shopFor();
    await badDay();
    await order(1, { total: -5 });
    const page = await visit(url, TOKENS.operator, { locale: 'es-ES' });
    const ENGLISH = /\b(the|and|is|was|of|to|at|it|job)\b.*/gi;
    async function expectNoEnglish(shown, where = page) {
      await see(where, shown);
      const text = await where.locator('body').innerText();
      expect(text.replace(/\{"error":.*?\}/g, '').match(ENGLISH)).toBe(null);
    }
    await expectNoEnglish('La causa más común (8): HTTP 500: {"error":"The database is locked"}');
    await follow(page, 'Ver cada origen');
    await expectNoEnglish('todo lo que le llegó está guardado');
    await follow(page, 'Recuperar');
    await expectNoEnglish('Fallaron 9 intentos');
    await press(page, 'Empezar la recuperación');
    await expectNoEnglish('Los extremos aún no cuadran: 21 cuadran, 1 falta');
    await press(page, 'Abandonar');
    await page.getByLabel('Motivo').fill('Un abono');
    await page.keyboard.press('Enter');
    const [report] = await Promise.all([page.context().waitForEvent('page'), follow(page, 'Abrir el informe')]);
    await expectNoEnglish('Nunca llegó a Refloat', report);
  });

  test.skipIf(!findProgram('script'))(
    "opens from the demo's link, on a terminal, with an incident to finish",
    async () => {
      const env = { ...process.env, CI: '', NO_COLOR: '1' };
      // Without `exec`, dash stays as the parent, dies of the Ctrl-C, and its code is the one reported.
      const demo = spawn('script', ['-qec', `exec '${process.execPath}' '${CLI}' demo`, '/dev/null'], { env });
      const ended = once(demo, 'exit');
      onTestFinished(() => void demo.kill());
      let output = '';
      demo.stdout.on('data', (chunk) => (output += chunk));
      await eventually(() => expect(output).toContain('Ctrl-C'), 60_000);

      const page = await visit(/http\S+link=\S+/.exec(output)[0]);
      await follow(page, 'Continue the recovery');
      await press(page, 'Explain');
      await page.getByLabel('Reason').fill('No tax id');
      await press(page, 'Accept 1 difference');
      await see(page, 'Explained by');
      await press(page, 'Carry on');
      await see(page, 'Every difference is gone or explained');
      demo.stdin.write('\x03');
      expect((await ended)[0]).toBe(0);
    },
  );

  test('says of losses no more and no less than is known', async () => {
    const { app, url, order } = await shopFor({
      sources: { feed: { list: { read: () => [], poll: '1h' } } },
      flows: { polled: { from: 'feed', to: 'erp', key: 'body.id' } },
    });
    await order(1);
    await app.recovery.reconcile('invoices', { who: 'Accounts' });
    const page = await visit(url, TOKENS.viewer);
    await see(page, 'No sign of a loss');
    await see(page, 'Not yet confirmed by reconciling.');

    await order(2, { isLost: true });
    await app.recovery.reconcile('invoices', { who: 'Accounts' });
    await page.reload();
    await see(page, 'Not for good');
    await see(page, '2 are records that the destination was found to lack');
  });

  test("warns of a relay that is too small for its outage, and counts a relay's dead letters", async () => {
    const backEnd = await serveHttp(() => ({ status: 400 }));
    const { app, url } = await shopFor({
      relays: { logs: { to: backEnd.url, token: 'a-relay-token', maxSize: '1MB', outage: '24h' } },
    });
    for (const body of ['soil wet=1', 'soil wet=2']) {
      const request = { method: 'POST', body, headers: { authorization: 'Bearer a-relay-token' } };
      await app.hooks.fetch(new Request('http://localhost/relay/logs/write', request));
    }
    const page = await visit(url, TOKENS.viewer);
    await see(page, 'A relay is too small for its outage');
    await page.getByRole('link', { name: /^Dead letters\s*2$/ }).waitFor();
  });

  test('stops saying that all is well once the server is gone', async () => {
    const { app, url } = await shopFor();
    const page = await visit(url, TOKENS.viewer);
    await see(page, 'Nothing is wrong');
    await app.stop();
    await see(page, 'Refloat does not answer.');
    expect(await page.locator('.question', { hasText: 'Cannot tell right now' }).count()).toBe(3);
  });

  test.each([
    ['light, in English, on a desktop', { colorScheme: 'light' }, 'Dead letters'],
    ['dark, in Spanish, on a phone', { colorScheme: 'dark', locale: 'es-ES', ...PHONE }, 'Fallidos'],
  ])('passes axe on every screen: %s', async (_name, options, deadLetters) => {
    const baseDir = scratchDir();
    writeFileSync(join(baseDir, 'policy.yml'), 'degradation_order: [{ tier: 5, services: [sonarr] }]');
    const more = { guard: { policy: 'policy.yml' }, relays: { metrics: { to: (await serveHttp(() => {})).url } } };
    const { app, url, invoices, order } = await shopFor(more, baseDir);
    await order(3);
    await order(1, { total: -5, note: 'long'.repeat(100) });
    invoices[0].total = 1;
    const page = await visit(url, undefined, { ...options, reducedMotion: 'reduce' });
    await page.evaluate(axe.source);

    async function audit(shown: string) {
      await page.locator(shown).first().waitFor();
      await page.waitForFunction(() => !document.querySelector('.skeleton'));
      const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"] })');
      expect(
        violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
        page.url(),
      ).toEqual([]);
      expect(await page.evaluate('document.documentElement.scrollWidth - innerWidth'), page.url()).toBe(0);
    }
    async function auditAll(screens: Record<string, string>) {
      for (const [address, shown] of Object.entries(screens))
        await page.goto(`${url}/#${address}`).then(() => audit(shown));
    }

    await audit('form');
    await signIn(page, TOKENS.admin);
    await audit('.finding');
    await auditAll({
      '/recover': '[name=owner]',
      '/jobs/4': '.timeline',
      '/flows/invoices': 'canvas',
      '/losses': '.rows',
    });
    const { id, after } = await app.recovery.recover('invoices', { who: 'Accounts', from: Date.now() - 60_000 });
    await auditAll({
      '/reconcile': '.thirds',
      [`/reconcile/invoices/${after.id}?kind=mismatched`]: '.difference',
      '/guard': '.reading',
      [`/recover/invoices/${id}`]: 'form',
      '/relays': 'article',
      '/dead': '.job-row',
    });
    expect(await page.locator('h1').textContent()).toBe(deadLetters);
    await page.locator('.rows button').last().click();
    await audit('dialog form');
  });
});
