// Builds dist/ afresh. Everything is said on standard error, since `npm pack --json` runs this too.
import { execSync } from 'node:child_process';
import { chmodSync, existsSync, rmSync } from 'node:fs';

const BIN = 'dist/cli/main.js';
const run = (command) => execSync(command, { stdio: ['ignore', 2, 2] });

if (!existsSync('node_modules/typescript')) {
  // As after `npm ci --omit=dev` in a checkout that has been built.
  if (existsSync(BIN)) process.exit(0);
  console.error('Building needs the development packages. Run: npm ci --include=dev');
  process.exit(1);
}

rmSync('dist', { recursive: true, force: true });
try {
  run('tsc --noEmitOnError');
  await (await import('./join-modules.mjs')).joinModules('dist');
  run('vite build console --logLevel warn');
} catch {
  // Half a build must not pass for a current one.
  rmSync('dist', { recursive: true, force: true });
  process.exit(1);
}
chmodSync(BIN, 0o755);
