// Installs the peers and runs the benchmarks, one after another. Usage: npm run bench -- [name [its arguments]]
import { execFileSync, execSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';

const root = join(import.meta.dirname, '..');
const here = (path) => join(import.meta.dirname, path);

const BENCHMARKS = {
  peers: 'peers.mjs',
  wide: 'wide.mjs',
  faces: 'faces.mjs',
  try: 'try.mjs',
  compare: 'compare.mjs',
  large: 'large.mjs',
  channels: 'channels.ts',
  relay: 'relay.mjs',
  console: 'console.mjs',
};

const [only, ...args] = process.argv.slice(2);
if (only !== undefined && !(only in BENCHMARKS)) {
  console.error(`There is no benchmark "${only}". Choose from: ${Object.keys(BENCHMARKS).join(', ')}.`);
  process.exit(2);
}

const NEEDED = {
  'redis-server': '/usr/bin/redis-server',
  postgresql: '/usr/lib/postgresql',
  'victoria-metrics': '/usr/bin/vmagent',
  gcc: '/usr/bin/cc',
};
const missing = Object.keys(NEEDED).filter((name) => !existsSync(NEEDED[name]));
const quietly = { stdio: ['ignore', 2, 2] };
if (missing.length > 0) {
  const install = `apt-get update -qq && apt-get install -qq -y --no-install-recommends ${missing.join(' ')}`;
  if (process.getuid() === 0)
    execSync(install, { ...quietly, env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } });
  else console.error(`Some parts need programs that are not installed. On Debian, as root: ${install}`);
}

if (!existsSync(here('node_modules/.package-lock.json'))) execSync('npm ci', { ...quietly, cwd: import.meta.dirname });

for (const name of only ? [only] : Object.keys(BENCHMARKS)) {
  console.log(`\n## ${name}\n`);
  execFileSync(process.execPath, [here(BENCHMARKS[name]), ...args], { stdio: 'inherit', cwd: root });
}
