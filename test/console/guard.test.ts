import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src/io/clock.ts';
import { pretendHost } from '../guard/host.ts';
import { TOKENS } from '../support/shop.ts';
import { PHONE, chromium, follow, see, seeSoon, shopFor, useBrowser, visit } from './support.ts';

const policyOf = (services, more = 'restore: true') =>
  `${more}\nthresholds: { cpu: off }\ntiming: { sustain: 0, settle: 0, calm: 0 }\ndegradation_order:\n  - tier: 5, services: [${services}]\n`;

describe.skipIf(!chromium)("the guard's page", { timeout: 120_000 }, () => {
  useBrowser();

  test('follows a guard in another process through failed stops and starts', async () => {
    const host = await pretendHost({
      policy: policyOf('sonarr, radarr, kavita'),
      guests: { kavita: { locked: true } },
    });
    const { app, url } = await shopFor({ guard: { ...host.options, every: '1s' } }, host.dir);
    await app.guard.stop();
    const guard = await host.guard({}, { clock: systemClock });
    const page = await visit(url, TOKENS.operator, PHONE);
    async function after(load, text) {
      host.set(load);
      await guard.round();
      await guard.round();
      await seeSoon(page, text);
    }

    await after({ ram: 99 }, 'The guard cannot relieve the host');
    await follow(page, 'See the guard');
    await see(page, 'kavita: did not stop');
    await see(page, 'sonarr: stopped');
    expect(await page.locator('li', { hasText: 'Stopped tier 5' }).locator('.bad').count()).toBe(1);
    await see(page, 'with RAM below 80%');

    host.write('policy.yml', policyOf('sonarr', 'restore: false'));
    await after({ ram: 85 }, 'has no "restore: true"');
    expect(await page.locator('li', { hasText: 'No longer in the policy' }).textContent()).toContain('radarr: stopped');

    host.write('policy.yml', policyOf('sonarr'));
    host.proxmox.named('sonarr').locked = true;
    await after({}, 'sonarr: did not start');
    await see(page, 'The guard could not start them');
    expect(await page.getByText(/Restoring begins at|No round has run/).count()).toBe(0);
    expect(await page.evaluate('document.documentElement.scrollWidth - innerWidth')).toBe(0);
  });
});
