import { existsSync } from 'node:fs';
import { readFile, readdir } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { RefloatError } from '../../core/errors.ts';
import { PACKAGE_DIR } from '../../io/package.ts';
import type { Api } from './routes/common.ts';

const BUILT = join(PACKAGE_DIR, 'dist', 'console');
const TYPES: Record<string, string> = { '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' };
const PUBLIC = { config: { allows: 'anyone' }, schema: { hide: true } } as const;

/** The console's own files, which hold no data. Each has its route, so no request ever names a path on disk. */
export async function servePages(api: Api): Promise<void> {
  const isBuilt = existsSync(join(BUILT, 'index.html'));
  const page = isBuilt && (await readFile(join(BUILT, 'index.html')));

  api.get('/', PUBLIC, (request, reply) => {
    if (!page) throw new RefloatError('not_found', 'The console has not been built.', { hint: 'Run: npm run build' });
    // The page finds its files relative to its own address. Express keeps the mounted path in `originalUrl`.
    const { originalUrl = request.url } = request.raw as { originalUrl?: string };
    const last = originalUrl.split('?', 1)[0]?.split('/').at(-1);
    return last ? reply.redirect(`./${last}/`) : reply.type('text/html; charset=utf-8').send(page);
  });

  for (const name of isBuilt ? await readdir(join(BUILT, 'assets')) : []) {
    const plain = await readFile(join(BUILT, 'assets', name));
    let packed: Promise<Buffer> | undefined;
    api.get(`/assets/${name}`, PUBLIC, async ({ headers }, reply) => {
      reply.type(`${TYPES[extname(name)]}; charset=utf-8`);
      reply.headers({ 'cache-control': 'max-age=31536000, immutable', vary: 'accept-encoding' });
      if (!headers['accept-encoding']?.includes('gzip')) return plain;
      reply.header('content-encoding', 'gzip');
      return (packed ??= promisify(gzip)(plain));
    });
  }
}
