// `refloat status` is run from prompts and monitors, and most of its time went on finding 70 small modules.
// This joins them into its own file. Packages, and what the command line has loaded already, stay apart.
import { join, relative, resolve } from 'node:path';
import { build } from 'esbuild';

const APART = /\/(core\/errors|io\/package|cli\/(command|text)|postgres\/backend|sqlite\/client)\.js$/;

export async function joinStatus(dist) {
  const outfile = resolve(dist, 'cli/commands/status.js');
  const keepApart = ({ path, resolveDir }) => {
    const file = join(resolveDir, path);
    if (APART.test(file.replaceAll('\\', '/')))
      return { path: relative(join(outfile, '..'), file).replaceAll('\\', '/'), external: true };
  };
  await build({
    ...{ entryPoints: [outfile], outfile, allowOverwrite: true },
    ...{ bundle: true, packages: 'external', format: 'esm', platform: 'node', target: 'node20' },
    plugins: [{ name: 'apart', setup: (bundler) => bundler.onResolve({ filter: /^\./ }, keepApart) }],
  });
}
