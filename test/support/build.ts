import { readdirSync, rmSync } from 'node:fs';
import { build } from 'esbuild';
import { joinStatus } from '../../scripts/join-status.mjs';

export default async function buildForThisRun() {
  const outdir = process.env.REFLOAT_TEST_BUILD;
  const entryPoints = readdirSync('src', { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts') && !file.endsWith('.test.ts'))
    .map((file) => `src/${file}`);
  await build({ entryPoints, outdir, outbase: 'src', format: 'esm', platform: 'node', target: 'node20' });
  await joinStatus(outdir);
  return () => rmSync(outdir, { recursive: true, force: true });
}
