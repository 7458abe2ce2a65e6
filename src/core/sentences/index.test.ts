import { globSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type Sentence, inWords, mapWords, paragraph, say, worded } from './index.ts';

const waiting = say('doctor.waiting', { jobs: 20_000 });

test('a sentence inside a sentence is put into the same language, and a string is left as it is', () => {
  const text = paragraph(say('audit.failed', { name: 'items', reason: waiting }), false, 'No job is waiting.');
  expect(inWords(text)).toBe('Audit "items" could not run: 20,000 jobs are waiting. No job is waiting.');
  expect(inWords(JSON.parse(JSON.stringify(text)), 'es')).toBe(
    'La auditoría "items" no pudo ejecutarse: Hay 20.000 trabajos en espera. No job is waiting.',
  );
});

test('a code that a later release stored is shown as the code', () => {
  expect(inWords({ $sentence: 'later.code' } as unknown as Sentence, 'es')).toBe('later.code');
});

test.each(['headers', 'payload', 'record', 'body'])('what is said of a flow named %s is put into words', (name) => {
  expect(worded({ [name]: { holds: [{ reason: waiting }] } })).toEqual({
    [name]: { holds: [{ reason: '20,000 jobs are waiting.' }] },
  });
});

test('headers that look like a sentence stay headers', () => {
  const job = { headers: { $sentence: 'paragraph', accept: '*/*' } };
  expect(worded(job)).toEqual(job);
});

test('a secret is concealed at any depth', () => {
  const text = paragraph(say('audit.failed', { name: 'items', reason: 'wrong password hunter2' }));
  expect(inWords(mapWords(text, (words) => words.replace('hunter2', '***')))).toMatch(/wrong password \*\*\*$/);
});

// The areas are spread into one catalogue, where the later of two would win unnoticed.
test.each(['en/{!(console).ts,!(console)/*.ts}', 'en/console/*.ts'])('no code has two entries in %s', async (files) => {
  const entries = new Map<string, unknown>();
  const twice: string[] = [];
  for (const file of globSync(join(import.meta.dirname, files))) {
    const areas = Object.values<object>(await import(file)).filter((each) => typeof each === 'object');
    for (const [code, entry] of areas.flatMap((area) => Object.entries(area))) {
      if (code.includes('.') && entries.getOrInsert(code, entry) !== entry) twice.push(code);
    }
  }
  expect(entries.size).toBeGreaterThan(100);
  expect(twice).toEqual([]);
});
