import { execFile } from 'node:child_process';
import { globSync, mkdirSync, mkdtempDisposableSync, renameSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchBrowser } from '../support/browser.ts';
import { eventually } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';
import { findProgram } from '../support/programs.ts';
import { scratchDir } from '../support/scratch.ts';
import { startShop } from '../support/shop.ts';

export const chromium = findProgram('chromium');
export const PHONE = { viewport: { width: 360, height: 740 } };

let browser;

/** Another test file may be serving the console meanwhile, so each file is put in place whole. */
async function buildConsole() {
  mkdirSync('dist/console/assets', { recursive: true });
  using built = mkdtempDisposableSync(resolve('dist/building-'));
  const command = ['node_modules/vite/bin/vite.js', 'build', 'console', '--outDir', built.path];
  const env = { ...process.env, NODE_ENV: 'production' };
  // Vite allows one build of a project at a time, so this waits for another test file's to end.
  await eventually(() => promisify(execFile)(process.execPath, command, { env }), 50_000);
  for (const file of [...globSync('assets/*', { cwd: built.path }), 'index.html'])
    renameSync(join(built.path, file), join('dist/console', file));
}

export function useBrowser() {
  beforeAll(async () => {
    [browser] = await Promise.all([launchBrowser(chromium), buildConsole()]);
  });
  afterAll(() => browser?.close());
}

export async function shopFor(more = {}, baseDir = scratchDir()) {
  const shop = await startShop(serveHttp, baseDir, more);
  onTestFinished(() => shop.app.stop({ grace: '0s' }));
  return shop;
}

/** A browser whose test fails on a script error, a breach of the CSP or a request to another server. */
export async function visit(url, token?, options = {}) {
  const context = await browser.newContext({ locale: 'en-GB', ...options });
  const faults = [];
  context.on('weberror', (error) => faults.push(error.error().message));
  context.on('console', (message) => /Security Policy|Trusted/.test(message.text()) && faults.push(message.text()));
  context.on('request', (request) => request.url().startsWith(new URL(url).origin) || faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  // Time flows as usual, but a test can skip a wait.
  await context.clock.install();
  const page = await context.newPage();
  const policy = (await page.goto(url)).headers()['content-security-policy'];
  expect(policy).toMatch(/^default-src 'none'; script-src 'self';.* frame-ancestors 'none'/);
  if (token) await signIn(page, token);
  return page;
}

export async function signIn(page, token) {
  await page.getByLabel('Token').fill(token);
  await page.keyboard.press('Enter');
}
export const see = (page, text) => page.getByText(text).first().waitFor();
export const press = (page, name) => page.getByRole('button', { name, exact: true }).first().click();
export const follow = (page, name) => page.getByRole('link', { name, exact: true }).first().click();

/** Moves the browser's clock on, a second at a time, until the text is shown. */
export async function seeSoon(page, text) {
  await eventually(async () => {
    await page.clock.runFor(1000);
    expect(await page.getByText(text).count()).toBeGreaterThan(0);
  });
}
