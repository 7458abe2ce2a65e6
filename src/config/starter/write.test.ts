import { existsSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { scratchDir } from '../../../test/support/scratch.ts';
import { checkConfig } from '../check.ts';
import { readConfig } from '../read.ts';
import { SENDERS, SENDER_NAMES } from './senders.ts';
import { writeStarter } from './write.ts';

const THEIR_SECRET = 'whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw';
const API = 'https://erp.example/invoices';

let dir, path, envFile;
beforeEach(() => {
  dir = scratchDir();
  path = join(dir, 'refloat.yml');
  envFile = join(dir, '.env');
});

test.each(SENDER_NAMES)('%s: the file passes check, with its secret in a private .env', async (provider) => {
  const secret = SENDERS[provider].secret === 'theirs' ? THEIR_SECRET : undefined;
  const { webhook, n8n } = await writeStarter(path, { provider, secret, owner: 'Your Name' });
  const { flows, warnings } = await checkConfig(path);
  expect(flows).toMatchObject([{ to: 'n8n', idempotency: 'find' }]);
  expect(warnings.filter(({ path }) => path.length !== 2)).toEqual([]);

  const { sources, destinations } = readConfig(path).options;
  expect(Object.values(sources)[0].webhook.secret).toBe(secret ?? webhook.secret?.value);
  expect(destinations.n8n.n8n.token).toBe(n8n.token.value);
  expect(statSync(envFile).mode & 0o777).toBe(0o600);
  expect(JSON.parse(readFileSync(n8n.workflow, 'utf8')).nodes.length).toBeGreaterThan(2);
});

test('a public address turns the callback on, and the editor’s address stands for the webhook’s', async () => {
  const { webhook } = await writeStarter(path, {
    n8n: 'https://n8n.example/home/workflows',
    publicUrl: 'hooks.example/',
  });
  expect(webhook.url).toBe('https://hooks.example/hooks/app');
  expect(readConfig(path).options.destinations.n8n).toMatchObject({
    n8n: { url: 'https://n8n.example/webhook/refloat', table: true },
    callback: true,
  });
});

test('an API that can be searched', async () => {
  await writeStarter(path, { http: API, find: `${API}?order={key}`, items: 'invoices', recordKey: 'order_id' });
  expect((await checkConfig(path)).flows).toMatchObject([{ to: 'api', idempotency: 'find' }]);
  expect(readdirSync(dir).sort()).toEqual(['.env', '.gitignore', 'refloat.yml']);
});

test('a secret that the sender has yet to give stops the start until it is filled in', async () => {
  const { webhook } = await writeStarter(path, { provider: 'stripe' });
  expect(webhook.secret).toEqual({ variable: 'STRIPE_SECRET', origin: 'missing' });
  await expect(checkConfig(path)).rejects.toThrow('STRIPE_SECRET is empty');
  writeFileSync(envFile, readFileSync(envFile, 'utf8').replace('STRIPE_SECRET=', `$&${THEIR_SECRET}`));
  expect((await checkConfig(path)).ok).toBe(true);
});

test.each(['a #b $c', "it's", 'say "hi" \\n'])('the answer %j stays as it was typed', async (text) => {
  const key = '[body.id, "a: #b"]';
  await writeStarter(path, { secret: text, owner: `${text}: x`, key });
  expect(readConfig(path).options).toMatchObject({
    owner: `${text}: x`,
    sources: { app: { webhook: { secret: text } } },
    flows: { events: { key } },
  });
});

test('it replaces nothing', async () => {
  writeFileSync(envFile, 'OTHER=1\nAPP_SECRET=already-in-use', { mode: 0o644 });
  writeFileSync(join(dir, '.gitignore'), 'dist\n.env');
  writeFileSync(join(dir, 'protected-webhook.json'), 'edited');
  await expect(writeStarter(path, { secret: 'another' })).rejects.toThrow('APP_SECRET already has another value');

  const { webhook, n8n } = await writeStarter(path, {});
  expect(webhook.secret).toEqual({ variable: 'APP_SECRET', origin: 'kept' });
  const contents = () =>
    readdirSync(dir)
      .sort()
      .map((name) => readFileSync(join(dir, name), 'utf8'));
  const written = contents();
  expect(written.slice(0, 3)).toEqual([
    `OTHER=1\nAPP_SECRET=already-in-use\nN8N_TOKEN=${n8n.token.value}\n`,
    'dist\n.env\nrefloat.db*\nincidents/\nreports/\nbackups/\n',
    'edited',
  ]);
  expect(statSync(envFile).mode & 0o777).toBe(0o600);

  await expect(writeStarter(path, { provider: 'github' })).rejects.toMatchObject({ code: 'config_exists' });
  expect(contents()).toEqual(written);
});

test('each run makes new secrets, and the folder if need be', async () => {
  const starters = await Promise.all(['a', 'b'].map((name) => writeStarter(join(dir, name, 'refloat.yml'), {})));
  expect(new Set(starters.flatMap(({ webhook, n8n }) => [webhook.secret.value, n8n.token.value])).size).toBe(4);
  expect(existsSync(join(dir, 'b/.env'))).toBe(true);
});

test.each([
  [{ provider: 'strpe' }, 'provider: "strpe" is not a choice here. Did you mean "stripe"?'],
  [{ provider: 'svix', secret: 'not base64!' }, 'secret: This is not a Standard Webhooks secret'],
  [{ provider: 'none', secret: 'unwanted' }, 'secret: This provider takes no secret.'],
  [{ secret: 'a\nOTHER=b' }, 'secret: Write one line'],
  [{ key: 'id' }, 'Did you mean body.id?'],
  [{ n8n: 'https://n8n.example/webhook-test/a' }, 'n8n: This is a test address'],
  [{ n8n: 'https://n8n.example', http: API }, 'http: Choose one destination'],
  [{ idempotency: 'none' }, 'idempotency: This goes with --http.'],
  [{ http: API }, 'idempotency: This is required with --http'],
  [{ http: API, idempotency: 'find' }, 'find: The address that looks a key up is needed.'],
  [{ http: API, find: API, recordKey: 'id' }, 'find: Put {key} where the key goes.'],
  [{ http: API, find: `${API}/{key}` }, 'recordKey: Say which field'],
])('%j is refused, and nothing is written', async (answers, words) => {
  await expect(writeStarter(path, answers)).rejects.toThrow(words);
  expect(readdirSync(dir)).toEqual([]);
});
