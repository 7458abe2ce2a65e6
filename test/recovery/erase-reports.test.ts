import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { reportName } from '../../src/recovery/incident/report-files.ts';
import { WHO, running } from '../support/recovery.ts';
import { scratchDir } from '../support/scratch.ts';

const EMAIL = 'ana_o@example.com';

async function withReports() {
  const t = await running();
  t.app.engine.baseDir = scratchDir();
  const folder = join(t.app.engine.baseDir, 'incidents');
  t.order(2, { total: -1, email: EMAIL });
  t.order(3, { email: 'eva@example.com' });
  await t.recover();
  await t.recovery.discardLetters({ flow: 'invoices' }, { ...WHO, reason: `Refunded to ${EMAIL} in cash.` });
  const { id, closed } = await t.recover();
  expect(closed).toBe(true);
  const markdown = await t.recovery.report(id, 'markdown');
  const files = {
    [`${reportName(id)}.md`]: `${markdown}Filed by Eva.\n`,
    [`${reportName(id)}.html`]: await t.recovery.report(id, 'html'),
    'copy.md': markdown,
  };
  mkdirSync(folder);
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const read = () => Object.keys(files).map((name) => readFileSync(join(folder, name), 'utf8'));
  for (const text of read()) expect(text).toContain('in cash');
  return { read, erase: (query) => t.app.erase(query) };
}

test('erasing by text reaches every report in incidents/, and leaves the rest of each', async () => {
  const { read, erase } = await withReports();
  await erase({ text: EMAIL });
  for (const text of read()) {
    expect(text).not.toMatch(/example\.com|in cash/);
    expect(text).toMatch(/erased[^]*tester/);
  }
});

test('erasing by key writes its reports afresh', async () => {
  const { read, erase } = await withReports();
  await erase({ keys: [2] });
  for (const text of read().slice(0, 2)) expect(text).not.toContain('in cash');
});

test('a report that never quoted the customer keeps what a person added to it', async () => {
  const { read, erase } = await withReports();
  const before = read();
  await erase({ text: 'nobody@example.com' });
  expect(read()).toEqual(before);
});
