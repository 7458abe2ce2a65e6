import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { checkConfig } from '../../src/config/check.ts';
import { CLI, project } from '../support/cli.ts';
import { configFile } from '../support/config.ts';
import { findProgram } from '../support/programs.ts';

const analyze = findProgram('systemd-analyze');
const UNIT = './deploy/refloat.service';

describe.runIf(analyze)('the systemd unit', () => {
  const run = (...args) => spawnSync(analyze, args, { encoding: 'utf8' });

  test('is valid, and so is its backup', () => {
    const { status, stdout, stderr } = run(
      'verify',
      UNIT,
      './deploy/refloat.socket',
      './deploy/refloat-backup.service',
      './deploy/refloat-backup.timer',
    );
    // It reads the machine's own units too.
    const complaints = (stdout + stderr).split('\n').filter((line) => line.includes('refloat'));
    expect({ status, complaints }).toEqual({ status: 0, complaints: [] });
  });

  test('has an exposure of 2.0 out of 10 at most', () => {
    expect(run('security', '--offline=true', '--threshold=20', UNIT).status).toBe(0);
  });
});

test("the compose file's config passes check, and its addresses are the containers' own", async () => {
  const text = readFileSync('deploy/refloat.yml', 'utf8');
  const report = await checkConfig(configFile(text, { '.env': 'SHOP_SECRET=first\nN8N_TOKEN=second' }));
  expect(report.flows).toMatchObject([{ to: 'n8n', idempotency: 'find' }]);

  const { services } = parse(readFileSync('deploy/compose.yml', 'utf8'));
  const { publicUrl, destinations } = parse(text);
  for (const { hostname, port } of [new URL(publicUrl), new URL(destinations.n8n.n8n.url)])
    expect(services[hostname].ports).toContain(`127.0.0.1:${port}:${port}`);
});

test("the backup unit's commands add a backup, and delete an old one only then", async () => {
  const site = project('store: [');
  const unit = readFileSync('deploy/refloat-backup.service', 'utf8');
  const commands = unit
    .match(/(?<=^ExecStart=).*/gm)
    .join(' && ')
    .replace(/([$%])\1/g, '$1');
  const script = commands.replace('exec refloat', `exec ${process.execPath} ${CLI}`);
  const backUp = () => (spawnSync('sh', ['-c', script], { cwd: site.dir }), readdirSync(join(site.dir, 'backups')));
  mkdirSync(join(site.dir, 'backups'));
  site.write('backups/refloat-old.db', '');
  utimesSync(join(site.dir, 'backups/refloat-old.db'), 0, 0);
  expect(backUp()).toEqual(['refloat-old.db']);
  site.configure({});
  expect(backUp()).toEqual(['refloat-old.db']);
  await (await site.serve()).stop();
  expect(backUp()).toEqual([expect.stringMatching(/^refloat-\d{4}-\d\d-\d\dT\d{6}\.db$/)]);
});
