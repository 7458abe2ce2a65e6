import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sentencesIn } from '../../../../test/support/sentences.js';
import { spanish } from './index.js';

const filesIn = (folder: string, but: string[] = []) =>
  readdirSync(folder).flatMap((file) => (file.endsWith('.ts') && !but.includes(file) ? `${folder}/${file}` : []));

/** The files whose text reaches the console, with what a statement there must match to be such a text. */
const WRITERS: [files: string[], only?: RegExp][] = [
  [[...filesIn('src/doctor/findings'), 'src/doctor/examine.ts', 'src/doctor/time-use.ts']],
  [['src/doctor/audit/scheduled.ts', 'src/doctor/audit/describe.ts', 'src/relay/findings.ts']],
  [['findings', 'losses', 'presence', 'poll', 'index'].map((name) => `src/recovery/${name}.ts`)],
  [[...filesIn('src/recovery/incident', ['document.ts']), ...filesIn('src/recovery/replay')]],
  [filesIn('src/recovery/reconcile', ['files.ts', 'runs.ts', 'empty-fields.ts', 'source-end.ts'])],
  [['src/recovery/letters.ts'], /RefloatError/],
  [['src/core/judge.ts', 'src/core/http-outcome.ts', 'src/engine/courier.ts', 'src/engine/preparation.ts']],
  [['src/engine/intake.ts', 'src/engine/handler.ts', 'src/engine/callbacks.ts', 'src/io/http.ts'], /reason: [`']/],
  [[...filesIn('src/store/ops'), 'src/relay/verdict.ts', 'src/relay/forward.ts'], /reason: .*[`']/],
];

/** Pieces of longer texts, and texts that the console does not show. */
const PIECES = [
  ...['7 pid 7', '7 in 7', '7 at 7', 'and 7 more', '(7 over an empty field)', '(no key) 7', 'flows.7.7: 7', 'a person'],
  ...['Discarding', 'Abandoning an incident', 'The rewrite gives the same 1 row as the original.'],
  'The rewrite gives the same 2 rows as the original.',
];

/** An entry fits only if no English is left over in its holes. */
function isCovered(text: string): boolean {
  const values = Object.entries(spanish.match(text)?.values ?? { unmatched: text });
  return values.every(
    ([hole, value]) => !/[a-z]/.test(value) || (['list', 'reason'].includes(hole) && isCovered(value)),
  );
}

test('every sentence that the server writes for the console has its Spanish', () => {
  const sentences = WRITERS.flatMap(([files, only]) => files.flatMap((file) => sentencesIn(file, only)));
  expect(sentences.length).toBeGreaterThan(400);
  expect([...new Set(sentences)].filter((text) => !PIECES.includes(text) && !isCovered(text))).toEqual([]);
});

test('each translation has the holes of its English', () => {
  const holesIn = (text: string) => text.match(/\{\w+\}/g)?.sort();
  for (const [english, translation] of Object.values(spanish.entries).flatMap(Object.entries))
    expect(holesIn(translation), english).toEqual(holesIn(english));
});

test.each([
  [
    'invoices has 1 open dead letter. The commonest cause (1): Held for #: HTTP 500: Locked.',
    'invoices tiene 1 fallido pendiente. La causa más común (1): Retenido durante #: HTTP 500: Locked.',
  ],
  ['12,500 jobs are waiting. A new sentence.', 'Hay 12.500 trabajos en espera. A new sentence.'],
  [
    '47 matched, 1 missing, 2 filtered (1 over an empty field). Filed 1 dead letter.',
    '47 cuadran, 1 falta, 2 filtrados (1 por un campo vacío). 1 pasó a fallidos.',
  ],
  ['Stopped tier 5 (media): sonarr, radarr', 'Detenido el nivel 5 (media): sonarr, radarr'],
])('prose is translated with its numbers and lists (%#)', (english, translation) => {
  expect(spanish.translate(english)).toBe(translation);
});

test.each([
  'HTTP 422: Cancelled. No job is waiting.',
  'HTTP 409: total: 5 at the source, 6 at the destination',
  'HTTP 423: the clerk stopped it',
  'The order is gone. Cancelled.',
  'missing',
])('what a destination said stays as it said it: %s', (said) => {
  expect(spanish.translateReason(said)).toBe(said);
  expect(spanish.translateReason(`Gave up after 2 attempts: ${said}`)).toBe(`Se desistió tras 2 intentos: ${said}`);
});
