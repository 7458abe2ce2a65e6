import { randomBytes } from 'node:crypto';
import { statfsSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { describe, expect, test } from 'vitest';
import { checkSetup } from '../../src/library/check.ts';
import { bothStores, testApp } from '../support/app.ts';
import { serveHttp } from '../support/http.ts';
import { scratchDir } from '../support/scratch.ts';
import { relayApp } from './support.ts';

const KB = 1024;
const MB = 1024 * 1024;
const HOUR = 3_600_000;
const batch = (number, bytes = 10 * KB) => String(number).padEnd(bytes);
const range = (length) => Array.from({ length }, (_, at) => at);

/** With what is still in its write-ahead log. */
function sizeOf(store) {
  const db = new DatabaseSync(store);
  const { size } = db.prepare('select page_count * page_size as size from pragma_page_count, pragma_page_size').get();
  db.close();
  return size;
}

/** Writes until the relay pushes back, and says how many it took. */
async function fill(write, bodyOf = batch) {
  for (let taken = 0; ;) {
    const answers = await Promise.all(range(16).map((at) => write(bodyOf(taken + at))));
    taken += answers.filter((answer) => answer === 204).length;
    if (answers.includes(503)) return taken;
  }
}

describe.each(bothStores())('on $kind', ({ location }) => {
  test('a full relay pushes senders back, loses nothing, and takes more once it has drained', async () => {
    const { app, write, status, codes, answerWith } = await relayApp({ maxSize: '300KB' }, { store: location() });
    answerWith(503);
    const taken = await fill(write);
    expect(taken).toBe(20);
    expect(await status()).toMatchObject({ waiting: 20, dropped: 0, refused: { full: 12 } });
    expect(await codes()).toEqual(['relay-full']);
    const sent = answerWith(204);
    await app.advance('3s');
    expect(sent.map(Number)).toEqual(range(20));
    expect(await write(batch(0))).toBe(204);
    expect(await codes()).toEqual([]);
  });

  test('with `drop-oldest` dead letters go first, then the oldest batches, and each is counted', async () => {
    const options = { maxSize: '300KB', whenFull: 'drop-oldest' };
    const { app, write, status, codes, answerWith } = await relayApp(options, { store: location() });
    answerWith(400);
    for (const number of range(5)) await write(batch(number));
    expect((await status()).openLetters).toBe(5);
    answerWith(503);
    await write(batch(5));
    await app.drain();
    for (const number of range(50).slice(6)) expect(await write(batch(number))).toBe(204);
    const { waiting, usedBytes, ...counts } = await status();
    expect(usedBytes).toBeLessThanOrEqual(300 * KB);
    expect(waiting).toBeGreaterThanOrEqual(19);
    const dropped = 50 - waiting;
    expect(counts).toMatchObject({ dead: 0, openLetters: 0, letterBytes: 0, dropped, droppedBytes: dropped * 10 * KB });
    expect(await codes()).toEqual(['relay-dropping', 'relay-filling']);
    const sent = answerWith(204);
    await app.advance('3s');
    expect(sent.map(Number)).toEqual(range(50).slice(dropped));
  });

  test('`check` compares the stated outage with the rate in the real store', async () => {
    const store = location().replace(':memory:', join(scratchDir(), 'refloat.db'));
    const options = { maxSize: '10MB', keepFree: '1MB', outage: '24h' };
    const { url } = await serveHttp(() => ({ status: 204 }));
    const check = async (connect) => {
      const relays = { edge: { to: url, ...options } };
      return (await checkSetup({ store, relays }, {}, { connect })).warnings.map(({ code }) => code);
    };
    expect(await check(true)).toEqual(['relay-rate-unknown']);
    const { write } = await relayApp(options, { store, now: new Date() });
    for (const number of range(8)) await write(batch(number, 100 * KB));
    expect(await check(true)).toEqual(['relay-too-small']);
    expect(await check(false)).toEqual([store.startsWith('postgres') ? 'relay-rate-unknown' : 'relay-too-small']);
  });

  test('dead letters give way to new data, and what waits does not', async () => {
    const { app, write, status, codes, answerWith } = await relayApp({ maxSize: '300KB' }, { store: location() });
    answerWith(400);
    for (const number of range(19)) await write(batch(number));
    await app.drain();
    expect(await codes()).toEqual(['relay-dead-letters']);
    answerWith(503);
    expect(await fill(write)).toBe(20);
    expect(await status()).toMatchObject({ openLetters: 0, waiting: 20, dropped: 19, droppedBytes: 190 * KB });
  });

  test('with `keep-all` dead letters keep their room until they are discarded', async () => {
    const options = { maxSize: '300KB', whenFull: 'keep-all' };
    const { app, write, status, answerWith } = await relayApp(options, { store: location() });
    answerWith(400);
    expect(await fill(write)).toBe(20);
    expect(await status()).toMatchObject({ openLetters: 20, letterBytes: 200 * KB });
    expect(await write(batch(0))).toBe(503);
    const ids = (await app.jobs({ flow: 'relay.edge' })).items.map(({ id }) => id);
    await app.engine.store.closeLetters({ ids: ids.slice(10), as: 'discarded', who: 'Your Name' });
    answerWith(503);
    expect(await fill(write)).toBe(10);
    expect(await status()).toMatchObject({ openLetters: 10, letterBytes: 100 * KB, waiting: 10, dropped: 0 });
  });
});

test.each([60, 2700, 4200, 50_000])(
  'the file stays inside `maxSize` with batches of %i bytes, twice over',
  async (bytes) => {
    const store = join(scratchDir(), 'refloat.db');
    const maxSize = bytes < KB ? 256 * KB : 2 * MB;
    const { app, write, status, answerWith } = await relayApp({ maxSize: `${maxSize}B` }, { store });
    const empty = sizeOf(store);
    for (const round of [1, 2]) {
      answerWith(503);
      const taken = await fill(write, () => randomBytes(bytes));
      answerWith(204);
      await app.advance('3s');
      expect((await status()).done).toBe(round * taken);
    }
    expect(sizeOf(store) - empty).toBeLessThanOrEqual(maxSize);
    expect(sizeOf(store) - empty).toBeGreaterThan(maxSize / 2);
  },
);

test('a relay stops short of the room that is kept for flows', async () => {
  const dir = scratchDir();
  const { blocks, bsize } = statfsSync(dir);
  const options = { maxSize: '1GB', keepFree: `${Math.ceil((blocks * bsize) / MB)}MB` };
  const { app, write, status, answerWith } = await relayApp(options, { store: join(dir, 'refloat.db') });
  answerWith(503);
  expect(await fill(write, (number) => batch(number, MB))).toBe(3);
  expect((await status()).roomBytes).toBeLessThan(MB);
  expect((await app.relays.findings())[0].evidence).toContain('The disk has room for only');
  expect(await app.relays.advice()).toMatchObject([{ code: 'relay-disk-too-small' }]);
});

test('status says how long an outage fits, and that is compared with the stated one', async () => {
  const { app, write, status, codes, answerWith } = await relayApp({ maxSize: '10MB', outage: '24h' });
  const advice = async () => (await app.relays.advice()).map(({ code }) => code);
  expect(await advice()).toEqual(['relay-rate-unknown']);
  answerWith(503);
  for (const number of range(8)) await write(batch(number)).then(() => app.advance('15s'));
  const { outageFitsMs, oldestAgeMs, backlogBytes } = await status();
  expect([backlogBytes, Math.round(oldestAgeMs / 1000)]).toEqual([80 * KB, 120]);
  // Each takes up 14.5 KB, four a minute.
  expect(outageFitsMs / HOUR).toBeCloseTo((10 * KB - 8 * 14.5) / 14.5 / 240, 1);
  expect(await advice()).toEqual(['relay-too-small']);
  expect(await codes()).toContain('relay-too-small');
  await app.advance('11m');
  expect((await status()).outageFitsMs).toBeNull();
  expect(await advice()).toEqual(['relay-too-small']);
});

test('a relay that is large enough gets no advice, and one that is nearly full is a finding', async () => {
  const { app, write, codes, answerWith } = await relayApp({ maxSize: '100KB', outage: '5s' });
  answerWith(503);
  for (const number of range(6)) await write(batch(number));
  await app.drain();
  expect(await app.relays.advice()).toEqual([]);
  expect(await codes()).toEqual(['relay-filling']);
});

test('dropped batches stay a finding as time passes and after a restart, until they are acknowledged', async () => {
  const store = join(scratchDir(), 'refloat.db');
  const options = { maxSize: '100KB', whenFull: 'drop-oldest' };
  const { app, write, status, answerWith } = await relayApp(options, { store });
  answerWith(503);
  for (const number of range(26)) await write(batch(number));
  answerWith(204);
  await app.advance('11m');
  const { dropped } = await status();
  const finding = {
    code: 'relay-dropping',
    severity: 'critical',
    evidence: expect.stringContaining(`${dropped} batches`),
  };
  expect(await app.relays.findings()).toMatchObject([finding]);
  await app.stop();
  const later = await relayApp(options, { store, now: new Date(app.clock.now() + 90 * 24 * HOUR) });
  const { findings, lost } = await later.app.doctor.verdict();
  expect([findings, lost]).toMatchObject([[finding], { level: 'critical', text: 'Some data may be gone' }]);
  await later.app.doctor.acknowledge(findings[0].id);
  expect((await later.app.doctor.verdict()).level).toBe('green');
  later.answerWith(503);
  for (const number of range(26)) await later.write(batch(100 + number));
  expect((await later.app.doctor.verdict()).lost.level).toBe('critical');
});

test('a backlog whose relay has left the config is a finding', async () => {
  const store = join(scratchDir(), 'refloat.db');
  const { app, write, answerWith } = await relayApp({}, { store });
  answerWith(503);
  await write('a');
  await app.stop();
  expect(await (await testApp({ store })).relays.findings()).toMatchObject([{ code: 'relay-removed' }]);
});

test('a backlog that is paced below its intake is a finding', async () => {
  const { app, write, codes } = await relayApp({ rateLimit: '2/m' });
  for (const number of range(40)) await write(batch(number, 10));
  for (const number of range(64)) await app.advance('15s').then(() => write(batch(number, 10)));
  expect(await codes()).toEqual(['relay-behind']);
});
