import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readConfig } from '../../src/config/read.ts';
import { CLI, eventually, project } from '../support/cli.ts';
import { SAMPLE } from '../support/config.ts';
import { serveHttp } from '../support/http.ts';
import { findProgram } from '../support/programs.ts';

test('from init to a delivered webhook, with the secret that it printed', async () => {
  const api = await serveHttp(() => {});
  const { dir, run, serve, configure } = project();
  const init = await run('init', '--http', `${api.url}/invoices`, '--idempotency', 'key');
  expect(init).toMatchObject({ code: 0, stdout: expect.stringContaining('http://127.0.0.1:8470/hooks/app') });

  configure(readFileSync(join(dir, 'refloat.yml'), 'utf8').replace(/:847\d/g, ':0'));
  const { listen } = await serve();
  const headers = {
    authorization: `Bearer ${/Secret +(\w+)/.exec(init.stdout)[1]}`,
    'content-type': 'application/json',
  };
  expect((await fetch(`${listen}/hooks/app`, { method: 'POST', headers, body: '{"id":501}' })).status).toBe(200);
  await eventually(() => expect(api.requests.map(({ text }) => text)).toEqual(['{"id":501}']));
});

test('init with no flags and no terminal writes a file that check passes, once', async () => {
  const { run, json } = project();
  expect(await run('init', '--public-url', 'ftp://a')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^--public-url: /),
  });
  expect(await json('init')).toMatchObject({ n8n: { token: { origin: 'generated' } } });
  const [check, again] = await Promise.all([run('check'), run('init')]);
  expect(check).toMatchObject({ code: 0, stdout: expect.stringContaining('refloat.yml:1: warning: owner:') });
  expect(again).toMatchObject({ code: 2, stderr: expect.stringContaining('is already there') });
});

test('check exits 2 for a mistake and 1 for a connection that fails', async () => {
  const api = await serveHttp(() => ({ status: 401 }));
  const local = SAMPLE.replace(/https:\/\/\w+\.example|http:\/\/victoria.lan:8428/g, api.url);
  const [mistaken, refused] = await Promise.all([
    project(local).run('check'),
    project(local, { SHOP_SECRET: 'from-the-environment' }).run('check', '--connect'),
  ]);
  expect(mistaken).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(/^refloat.yml:10: .* is not set/),
  });
  expect(refused).toMatchObject({ code: 1, stdout: expect.stringMatching(/FAILED +sources.shop.list: .*401/) });
});

const script = process.platform === 'linux' && findProgram('script');

/** Runs init at a terminal, and types each answer once its question shows. */
async function answer(dir, dialogue: [question: string, keys: string][]) {
  const command = `stty cols 200 rows 50; '${process.execPath}' '${CLI}' init`;
  const child = spawn(script, ['-qec', command, '/dev/null'], { cwd: dir, env: { ...process.env, TERM: 'xterm' } });
  onTestFinished(() => void child.kill('SIGKILL'));
  const exited = once(child, 'close');
  let screen = '';
  child.stdout.on('data', (chunk) => (screen += chunk));
  for (const [question, keys] of dialogue) {
    await eventually(() => expect(screen).toContain(question));
    child.stdin.write(keys);
  }
  return { code: (await exited)[0], screen };
}

test.runIf(script)('at a terminal it asks, hides a secret, and asks again after a bad answer', async () => {
  const { dir } = project();
  const { code, screen } = await answer(dir, [
    ['Who sends', '\x1b[B\r'],
    ['signing secret', 'whsec_typedhere\r'],
    ['Where do they go', '\r'],
    ["n8n's address", 'https://n8n.example/webhook-test/a\r'],
    ['This is a test address', '\x15https://n8n.example\r'],
    ['public address', 'hooks.example\r'],
    ['Who looks after', 'Your Name\r'],
  ]);
  expect(code).toBe(0);
  expect(screen).toContain('https://hooks.example/hooks/stripe');
  expect(screen).not.toContain('typedhere');
  expect(readConfig(join(dir, 'refloat.yml')).options).toMatchObject({
    owner: 'Your Name',
    sources: { stripe: { webhook: { provider: 'stripe', secret: 'whsec_typedhere' } } },
    destinations: { n8n: { n8n: { url: 'https://n8n.example/webhook/refloat' }, callback: true } },
  });
});

test.runIf(script)('Ctrl-C at a question writes nothing', async () => {
  const { dir } = project();
  expect(await answer(dir, [['Who sends', '\x03']])).toMatchObject({ code: 2 });
  expect(readdirSync(dir)).toEqual([]);
});
