// `refloat status` is run from prompts and monitors, and most of its time went on finding 140 small modules.
// This joins them into its own file. Other packages, and what the command line has loaded already, stay apart.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative, resolve } from 'node:path';
import { build } from 'esbuild';

const APART = /\/(core\/errors|io\/package|cli\/(command|text)|postgres\/backend|sqlite\/client)\.js$/;
const YAML = dirname(createRequire(import.meta.url).resolve('yaml/package.json'));

export async function joinStatus(dist) {
  const outfile = resolve(dist, 'cli/commands/status.js');
  const keepApart = ({ path, resolveDir }) => {
    const file = join(resolveDir, path);
    if (APART.test(file.replaceAll('\\', '/')))
      return { path: relative(join(outfile, '..'), file).replaceAll('\\', '/'), external: true };
  };
  await build({
    entryPoints: [outfile],
    outfile,
    allowOverwrite: true,
    bundle: true,
    packages: 'external',
    format: 'esm',
    platform: 'node',
    target: 'node26',
    // The same parser as ES modules, of which only the used parts are kept.
    alias: { yaml: join(YAML, 'browser/index.js') },
    banner: { js: `/* Includes the package "yaml":\n\n${readFileSync(join(YAML, 'LICENSE'), 'utf8')}*/` },
    plugins: [{ name: 'apart', setup: (bundler) => bundler.onResolve({ filter: /^\./ }, keepApart) }],
  });
}
