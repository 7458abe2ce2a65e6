import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { signInLink } from '../../src/server/admin/index.ts';
import { postgresAvailable, startPostgres } from '../support/postgres.ts';
import { TOKENS } from '../support/shop.ts';
import { PHONE, chromium, follow, press, see, seeSoon, shopFor, signIn, useBrowser, visit } from './support.ts';

/** A link to `url`. A connection that is used while it is silent stays open, and never carries anything again. */
async function linkTo(url: string) {
  const link = { url: '', isSilent: false };
  const sockets = [];
  const server = createServer((near) => {
    const far = connect(Number(new URL(url).port), '127.0.0.1');
    let isLost = false;
    near.on('data', (bytes) => (isLost ||= link.isSilent) || far.write(bytes));
    far.pipe(near);
    for (const socket of [near, far]) sockets.push(socket.on('error', () => {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  link.url = `http://127.0.0.1:${server.address().port}`;
  return link;
}

const badGateway = (route) => route.fulfill({ status: 502, contentType: 'text/html', body: '<h1>Bad Gateway</h1>' });

describe.skipIf(!chromium)('the console in an outage', { timeout: 120_000 }, () => {
  useBrowser();

  test('tells of a silent link within 10 s, with the age of what is shown, and fills in afterwards', async () => {
    const { url, order } = await shopFor();
    await order(25);
    const link = await linkTo(url);
    const page = await visit(`${link.url}/#/flows/invoices`, TOKENS.operator, PHONE);
    await see(page, 'Delivering');
    await see(page, '1025');
    await page.getByRole('heading', { name: 'History' }).scrollIntoViewIfNeeded();
    const notice = page.locator('.staleness p');
    expect(await notice.count()).toBe(0);

    await page.clock.pauseAt((await page.evaluate('Date.now()')) + 60_000);
    link.isSilent = true;
    await page.clock.runFor(9500);
    await see(page, 'Refloat does not answer.');
    expect(await page.evaluate('scrollY')).toBeGreaterThan(740);
    expect((await notice.boundingBox()).y).toBe(0);
    expect(await page.getByText('Delivering').count()).toBe(0);
    await page.clock.fastForward('30:00');
    await see(page, /What you see is 3[01] mins old/);

    await page.clock.resume();
    await follow(page, 'Dead letters');
    await order(1, { total: -5 });
    link.isSilent = false;
    await seeSoon(page, 'The destination refused the data');
    await see(page, '1026');
    await notice.waitFor({ state: 'detached' });
  });

  test('fills in every page that was opened during it', async () => {
    const { app, url, order } = await shopFor();
    await order(1, { total: -5 });
    const run = await app.recovery.reconcile('invoices', { who: 'Accounts' });
    const page = await visit(`${url}/#/relays`, TOKENS.operator);
    await see(page, 'No relays are set up');
    for (const [address, shown] of [
      ['/jobs/1', 'What happened'],
      ['/losses', 'All stored here'],
      ['/recover/invoices', 'Start the recovery'],
      [`/reconcile/invoices/${run.id}`, 'Export CSV'],
    ]) {
      await page.route('**/api/**', badGateway);
      await page.goto(`${url}/#${address}`);
      await page.getByRole('alert').first().waitFor();
      await page.unrouteAll();
      await seeSoon(page, shown);
    }
  });

  test('keeps a session, and a link that is still unused, through a 502', async () => {
    const { app, url } = await shopFor();
    const page = await visit(url);
    for (const open of [() => page.goto(signInLink(app.context, url)), () => page.reload()]) {
      await page.route('**/api/**', badGateway);
      await open();
      await see(page, 'Refloat does not answer.');
      expect(await page.getByLabel('Token').count()).toBe(0);
      await page.unrouteAll();
      await seeSoon(page, 'Is anything wrong?');
    }
  });

  test('does not say that an action failed when only its answer was lost', async () => {
    const { url } = await shopFor();
    const page = await visit(`${url}/#/reconcile`, TOKENS.operator);
    await page.route('**/invoices/reconcile', (route) => route.fetch().then(() => badGateway(route)));
    await press(page, 'Compare now');
    await see(page, 'This may have been done all the same');
    await see(page, 'Both ends agree');
  });

  test.skipIf(!postgresAvailable)(
    'says that the store is down, on a server that knows the session or not',
    async () => {
      const postgres = await startPostgres();
      onTestFinished(() => postgres.stop());
      const [first, second] = [await shopFor({ store: postgres.url }), await shopFor({ store: postgres.url })];
      const page = await visit(first.url, TOKENS.operator);
      await see(page, 'Is anything wrong?');
      const [{ value }] = await page.context().cookies();
      const other = await visit(second.url, TOKENS.operator);
      await see(other, 'Is anything wrong?');
      const [cookie] = await other.context().cookies();
      await postgres.halt();

      await page.reload();
      await see(page, 'The store does not answer');
      await other.context().addCookies([{ ...cookie, value }]);
      await other.reload();
      await see(other, 'The store failed');
      await press(other, 'Sign in with a token meanwhile');
      await signIn(other, TOKENS.operator);
      await see(other, 'The store does not answer');
      await postgres.start();
      await seeSoon(other, 'Backlog');
    },
  );
});
