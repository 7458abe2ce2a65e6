// Lets `npm start`, `npm test` and `npm pack` work on a fresh clone.
import { execSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

const run = (command) => execSync(command, { stdio: ['ignore', 2, 2] });
const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function isBuilt() {
  const builtAt = changedAt('dist/cli/main.js');
  const sources = ['src', 'console'].flatMap((dir) =>
    readdirSync(dir, { recursive: true }).map((file) => join(dir, file)),
  );
  return sources.every((file) => changedAt(file) < builtAt);
}

const oldestNode = JSON.parse(readFileSync('package.json', 'utf8')).engines.node.replace('>=', '');
if (Number.parseInt(process.versions.node) < Number(oldestNode)) {
  console.error(`Refloat needs Node ${oldestNode} or later, and this is Node ${process.versions.node}.`);
  process.exit(2);
}

// Installing also builds.
if (!existsSync('node_modules/.package-lock.json') || !existsSync('node_modules/vitest'))
  run('npm ci --include=dev --no-dry-run');
else if (process.argv.includes('--build') && !isBuilt()) run('npm run --silent build');
