// `refloat status` is run from prompts and monitors, and much of its time went on finding two hundred small modules.
// This joins them into two files. Other packages, and what the command line has loaded already, stay apart.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative, resolve } from 'node:path';
import { build } from 'esbuild';

const APART =
  /\/(core\/(errors|sentences\/index)|io\/package|cli\/(command|text|verdict)|postgres\/backend|sqlite\/client)\.js$/;
const YAML = dirname(createRequire(import.meta.url).resolve('yaml/package.json'));

function joinInto(outfile, options) {
  const keepApart = ({ path, resolveDir }) => {
    const file = join(resolveDir, path);
    if (file !== outfile && APART.test(file.replaceAll('\\', '/')))
      return { path: relative(dirname(outfile), file).replaceAll('\\', '/'), external: true };
  };
  return build({
    entryPoints: [outfile],
    outfile,
    allowOverwrite: true,
    bundle: true,
    packages: 'external',
    format: 'esm',
    platform: 'node',
    target: 'node26',
    plugins: [{ name: 'apart', setup: (bundler) => bundler.onResolve({ filter: /^\./ }, keepApart) }],
    ...options,
  });
}

export async function joinModules(dist) {
  await joinInto(resolve(dist, 'core/sentences/index.js'));
  await joinInto(resolve(dist, 'cli/commands/status.js'), {
    // The same parser as ES modules, of which only the used parts are kept.
    alias: { yaml: join(YAML, 'browser/index.js') },
    banner: { js: `/* Includes the package "yaml":\n\n${readFileSync(join(YAML, 'LICENSE'), 'utf8')}*/` },
  });
}
