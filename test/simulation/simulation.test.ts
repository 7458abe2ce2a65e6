import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { postgresAvailable } from '../support/postgres.ts';
import { RULES, sourceWithout } from './undo.ts';

/** In a process of its own, since it takes over the clock. */
const simulate = (...flags: string[]) =>
  new Promise<string>((resolve) => {
    const run = join(import.meta.dirname, 'run.ts');
    execFile(process.execPath, [run, ...flags], (_, stdout, stderr) => resolve(stdout + stderr));
  });

const LIMIT = { timeout: 300_000 };

test('thirty seeds pass on SQLite, and one that is played alone is played the same', LIMIT, async () => {
  const all = await simulate('--seeds', '30', '--digests');
  expect(all).toContain('30 seeds passed and 0 failed');
  const [digest] = (await simulate('--from', '30', '--seeds', '1', '--digests')).split('\n');
  expect(all.split('\n')).toContain(digest);
});

test.skipIf(!postgresAvailable)('three seeds pass on PostgreSQL', LIMIT, async () => {
  expect(await simulate('--seeds', '3', '--store', 'postgres')).toContain('3 seeds passed and 0 failed');
});

test('it notices when a rule of the ledger is taken out', LIMIT, async () => {
  expect(await simulate('--seeds', '300', '--undo', 'the-mapping-is-no-witness')).toContain('fails judgement 2');
});

test.each(Object.keys(RULES))('the rule %s is where --undo looks for it', (rule) => {
  expect(() => sourceWithout(rule)).not.toThrow();
});
