import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, statfsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { worded } from '../../src/core/sentences/index.ts';
import { checkCommit } from '../../src/doctor/commit.ts';
import { fakeWooCommerce } from '../fakes/woocommerce.ts';
import { CLI, eventually, project } from '../support/cli.ts';
import { freePort } from '../support/http.ts';
import { ids } from './support.ts';

const flows = (more = {}) => ({ sync: { key: 'body.id', idempotency: 'upsert', handler: './handler.mjs', ...more } });

function shop(config = {}, handler = '() => {}') {
  const made = project({ flows: flows(), ...config });
  made.write('handler.mjs', `export default ${handler}`);
  const findings = async (...args) => (await made.json('doctor', ...args)).findings;
  return { ...made, findings };
}

test(
  'doctor follows a deploy: no-worker, missing-commit, stale-config and mixed-versions',
  { timeout: 60_000 },
  async () => {
    const { dir, run, serve, configure, findings } = shop();
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@example.com', ...args], { cwd: dir })
        .toString()
        .trim();
    const commit = (message) => (git('commit', '-q', '--allow-empty', '-m', message), git('rev-parse', 'HEAD'));
    git('init', '-q');
    const base = commit('base');
    commit('retry policy');
    expect(await run('doctor')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/no-worker\n.*\n +Next: Start/),
    });

    await serve();
    expect(await run('doctor', '--require-commit', base.slice(0, 7))).toMatchObject({
      code: 0,
      stdout: 'Nothing is wrong.\n',
    });

    const fix = commit('scoped look-up');
    configure({ flows: flows({ timeout: '2m' }) });
    await serve('--role', 'worker');
    expect(await findings('--require-commit', fix)).toMatchObject([
      { code: 'missing-commit', evidence: expect.stringContaining(`does not contain ${fix.slice(0, 10)}`) },
      { code: 'mixed-versions', evidence: expect.stringContaining('2 builds') },
      { code: 'stale-config', evidence: expect.stringContaining('1 of 2 processes') },
    ]);

    expect(await checkCommit(dir, fix)).toEqual([]);
    git('checkout', '-q', base);
    expect(worded(await checkCommit(dir, fix))).toMatchObject([
      { evidence: expect.stringContaining('does not contain') },
    ]);
    expect(worded(await checkCommit(dir, 'abcdef1'))).toMatchObject([
      { evidence: expect.stringContaining('cannot compare') },
    ]);
    await expect(checkCommit(dir, '--help')).rejects.toThrow('not a commit id');
  },
);

test('cpu-bound', { timeout: 60_000 }, async () => {
  const { write, run, serve, findings } = shop({}, '() => { for (const end = Date.now() + 300; Date.now() < end; ); }');
  write('jobs.json', JSON.stringify(ids(1000)));
  await run('add', 'sync', 'jobs.json');
  await serve();
  await eventually(async () => expect(await findings()).toMatchObject([{ code: 'cpu-bound', flow: 'sync' }]));
});

test('hook-disabled is told by asking the shop, with no server running', async () => {
  const store = await fakeWooCommerce();
  const hook = { id: 9, topic: 'order.updated', status: 'disabled', delivery_url: 'https://hooks.example/hooks/shop' };
  store.webhooks.push(hook);
  const source = { webhook: { provider: 'woocommerce', secret: 'a-secret' }, list: { woocommerce: store.options } };
  const { findings } = shop({ sources: { shop: source }, flows: flows({ from: 'shop' }) });
  const codes = async () => (await findings()).map(({ code }) => code);
  expect(await codes()).toContain('hook-disabled');
  hook.status = 'active';
  expect(await codes()).toEqual(['no-worker']);
});

test('a recovery that cannot turn the webhook on does not exit 0', { timeout: 60_000 }, async () => {
  const store = await fakeWooCommerce();
  const hook = { id: 9, topic: 'order.updated', delivery_url: 'https://hooks.example/hooks/shop' };
  let isReadOnly = true;
  let status = 'disabled';
  const setStatus = (wanted) => void (isReadOnly || (status = wanted));
  store.webhooks.push(Object.defineProperty(hook, 'status', { enumerable: true, get: () => status, set: setStatus }));
  const source = { webhook: { provider: 'woocommerce', secret: 'a-secret' }, list: { woocommerce: store.options } };
  const { run } = shop({ owner: 'Your Name', sources: { shop: source }, flows: flows({ from: 'shop' }) });
  const recover = () => run('recover', 'sync', '--from', '1h', '--enable-hook', '--checked', 'None', '--yes');
  expect(await recover()).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/hook-disabled[^]*Events are being missed/),
  });
  isReadOnly = false;
  expect(await recover()).toMatchObject({ code: 0, stdout: expect.not.stringContaining('hook-disabled') });
});

test('store-down, with no password in it', async () => {
  const { run } = shop({ store: `postgres://refloat:hunter2-secret@127.0.0.1:${await freePort()}/refloat` });
  const { code, stdout } = await run('doctor', '--json');
  expect([code, JSON.parse(stdout).findings[0].code]).toEqual([1, 'store-down']);
  expect(stdout).not.toContain('hunter2');
});

const MB = 1024 * 1024;

/** A container may not mount a disk, but its /dev/shm is a small one. */
function smallDisk() {
  const mounted = (script: string) => [
    'unshare',
    '-rm',
    'sh',
    '-c',
    `mount -t tmpfs -o size=16m small /mnt && ${script}`,
  ];
  const [program, ...args] = mounted('true');
  if (spawnSync(program, args).status === 0) return { dir: '/mnt', mb: 16, command: mounted };
  const shared = existsSync('/dev/shm') && statfsSync('/dev/shm');
  const mb = shared ? (shared.blocks * shared.bsize) / MB : Infinity;
  if (mb < 256) return { dir: '/dev/shm', mb, command: (script: string) => ['sh', '-c', script] };
  if (process.env.CI) throw new Error('There is no small disk to fill, and CI does not skip tests.');
}
const disk = smallDisk();

test.skipIf(!disk)('disk-low', () => {
  const store = `${disk.dir}/refloat-test-${process.pid}.db`;
  const { dir } = shop({ store });
  const refloat = `"${process.execPath}" "${CLI}"`;
  const create = `${refloat} pause sync && ${refloat} resume sync`;
  const [program, ...args] = disk.command(`(${create}) >&2; ${refloat} doctor --json; rm -f ${store}*`);
  expect(JSON.parse(spawnSync(program, args, { cwd: dir }).stdout).findings[0]).toMatchObject({
    code: 'disk-low',
    evidence: expect.stringContaining(`of ${disk.mb} MB`),
  });
});
