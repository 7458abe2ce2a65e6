import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { testApp } from '../../../test/support/app.ts';
import { scratchDir } from '../../../test/support/scratch.ts';

async function withFile(lastLine: string) {
  const path = join(scratchDir(), 'orders.jsonl');
  const lines = Array.from({ length: 300 }, (_, id) => JSON.stringify({ id, note: 'x'.repeat(1000) }));
  writeFileSync(path, [...lines, lastLine].join('\n'));
  const app = await testApp({ flows: { sync: { key: 'body.id', idempotency: 'upsert', handler: () => {} } } });
  await app.pause('sync');
  return { app, path, waiting: async () => (await app.counts('sync')).waiting };
}

test('a record with no key at the end of a long file is named, and nothing is added', async () => {
  const { app, path, waiting } = await withFile('{"number": 1}');
  await expect(app.addFile('sync', path)).rejects.toThrow('orders.jsonl, line 301');
  expect(await waiting()).toBe(0);
});

test('an add that is cut short says how far it got, and a second one adds the rest', async () => {
  const { app, path, waiting } = await withFile('{"id": "last"}');
  const stop = new AbortController();
  const onProgress = (stage) => stage === 'adding' && stop.abort();
  const { hint } = await app.addFile('sync', path, { signal: stop.signal, onProgress }).catch((error) => error);
  const first = await waiting();
  expect(first).toBeGreaterThan(0);
  expect(hint).toContain(`${first} jobs were added`);
  expect(await app.addFile('sync', path)).toMatchObject({ added: 301 - first, duplicate: first });
});
