// Installs the package as users do, from the registry's packages.
import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';

const ROOT = join(import.meta.dirname, '../..');
const COMPILERS = ['cc', 'c++', 'gcc', 'g++', 'clang', 'clang++', 'make', 'python', 'python3'];
const OLD_NODE = '22';
const QUIET = ['--engine-strict', '--strict-allow-scripts', '--no-audit', '--no-fund', '--prefer-offline'];

const USER_CODE = `
import { createRefloat, flow } from 'refloat';
import { createTestRefloat } from 'refloat/testing';

const invoices = flow<{ id: number }>({
  key: (order) => order.id,
  idempotency: 'key',
  handler: (order) => console.log('invoiced', order.id.toFixed()),
});
const app = await createRefloat({ flows: { invoices }, log: 'silent' });
await app.add('invoices', { id: 501 });
await app.start();
while (!(await app.status()).flows.invoices?.done) await new Promise((resolve) => setTimeout(resolve, 20));
await app.stop();
console.log(typeof createTestRefloat);

// @ts-expect-error The payload has a type.
export const wrong = () => app.add('invoices', { id: 'text' });
`;

let scratch, checkout, tarball;

/** Runs a program as from a user's shell, on a machine whose compilers all fail. */
function runOn(nodeDir: string, cwd: string, program: string, ...args: string[]) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package|lifecycle|config_local_prefix)|NODE_ENV|VITEST)/.test(name),
  );
  const programs = process.env.PATH.split(delimiter).filter((dir) => !dir.includes('node_modules/.bin'));
  const PATH = [join(scratch, 'no-compiler'), nodeDir, ...programs].join(delimiter);
  return new Promise<string>((resolve, reject) =>
    execFile(program, args, { cwd, env: { ...Object.fromEntries(inherited), PATH } }, (error, stdout) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
    ),
  );
}

const run = (cwd: string, program: string, ...args: string[]) =>
  runOn(dirname(process.execPath), cwd, program, ...args);

function folder(name: string, manifest?: object) {
  const dir = join(scratch, name);
  mkdirSync(dir, { recursive: true });
  if (manifest) writeFileSync(join(dir, 'package.json'), JSON.stringify({ private: true, ...manifest }));
  return dir;
}

beforeAll(async () => {
  scratch = mkdtempSync(join(tmpdir(), 'refloat-package-'));
  for (const name of COMPILERS)
    writeFileSync(join(folder('no-compiler'), name), '#!/bin/sh\nexit 127\n', { mode: 0o755 });

  // A repository of the files as they are now, so that uncommitted work is tested and nothing is built in place.
  checkout = folder('checkout');
  const git = (cwd, ...args) =>
    run(cwd, 'git', '-c', 'user.name=Your Name', '-c', 'user.email=you@example.com', ...args);
  const files = (await git(ROOT, 'ls-files', '-z', '--cached', '--others', '--exclude-standard')).split('\0');
  for (const file of files) if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(checkout, file));
  for (const args of [
    ['init', '-q'],
    ['add', '.'],
    ['commit', '-qm', 'Snapshot'],
  ])
    await git(checkout, ...args);
});

afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test('on a fresh clone, `npm start` installs, builds and runs the demo', async () => {
  expect(await run(checkout, 'npm', 'start', ...QUIET)).toMatch(/invoice/i);
});

test('the tarball holds what the commands need, and nothing private', async () => {
  for (const name of ['.env', 'refloat.db', 'refloat.db-wal'])
    writeFileSync(join(checkout, 'examples/guard', name), 'private');
  const [{ filename, files }] = JSON.parse(await run(checkout, 'npm', 'pack', '--json'));
  tarball = join(checkout, filename);
  const paths = files.map(({ path }) => path);
  const needed = [
    'dist/console/index.html',
    'refloat.schema.json',
    'examples/n8n/protected-webhook.json',
    'watchdog/refloat-watchdog.env',
    'deploy/refloat.service',
    'LICENSE',
  ];
  expect(paths).toEqual(expect.arrayContaining(needed));
  expect(paths.filter((path) => /\/\.env$|\.db\b|\.test\.|^(src|test|bench)\//.test(path))).toEqual([]);
  expect(files.find(({ path }) => path === 'dist/cli/main.js').mode & 0o111).toBe(0o111);
});

test("the Dockerfile's install gives a working command", async () => {
  const dir = folder('image');
  await run(dir, 'tar', '-xzf', tarball, '--strip-components=1');
  cpSync(join(checkout, 'package-lock.json'), join(dir, 'package-lock.json'));
  await run(dir, 'npm', 'ci', '--omit=dev', '--ignore-scripts', ...QUIET);
  await expect(run(folder('data'), join(dir, 'dist/cli/main.js'), 'demo')).resolves.toMatch(/invoice/i);
});

test('on an older Node, `npm start` and the command say so in one line', async () => {
  const dir = folder('old-node', {});
  const binary = `node-${process.platform === 'darwin' && process.arch === 'arm64' ? 'bin-darwin' : process.platform}-${process.arch}`;
  await run(dir, 'npm', 'install', `${binary}@${OLD_NODE}`, ...QUIET);
  const onOldNode = (program, ...args) => runOn(join(dir, 'node_modules/.bin'), checkout, program, ...args);
  const oneLine = new RegExp(
    `^Command failed: .*\\nRefloat needs Node 26 or later, and this is Node ${OLD_NODE}[.\\d]+\\s*$`,
  );
  await expect(onOldNode('npm', 'start', '--silent')).rejects.toThrow(oneLine);
  await expect(onOldNode('dist/cli/main.js', 'status')).rejects.toThrow(oneLine);
});

test.each(['tarball', 'git'])('it installs from %s, and runs the demo, init and typed code', async (from) => {
  const dir = folder(from, { type: 'module' });
  const inDir = (program, ...args) => run(dir, program, ...args);
  const types = ['typescript', '@types/node@26'];
  await inDir('npm', 'install', from === 'git' ? `git+file://${checkout}` : tarball, ...types, ...QUIET);

  const refloat = (...args) => inDir('node_modules/.bin/refloat', ...args);
  expect(await refloat('demo')).toMatch(/invoice/i);
  await refloat('init');
  expect(JSON.parse(await refloat('check', '--json'))).toMatchObject({ ok: true });

  // Without skipLibCheck, so that a declaration which needs more than the user has is an error.
  writeFileSync(join(dir, 'use.ts'), USER_CODE);
  await inDir(
    'node_modules/.bin/tsc',
    'use.ts',
    ...'--strict --module nodenext --target es2022 --lib es2022 --types node'.split(' '),
  );
  expect(await inDir('node', 'use.js')).toBe('invoiced 501\nfunction\n');
  expect(readdirSync(dir)).toContain('refloat.db');
  rmSync(dir, { recursive: true });
});
