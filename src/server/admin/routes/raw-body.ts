import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { RefloatError } from '../../../core/errors.ts';
import { say } from '../../../core/sentences/index.ts';
import type { Api } from './common.ts';

/** For routes that take their body as a stream, whatever its type. */
export function withRawBodies(outer: Api, addRoutes: (api: Api) => void): void {
  outer.register((api: Api, _options, done) => {
    api.removeAllContentTypeParsers();
    api.addContentTypeParser('*', (_request, stream, parsed) => parsed(null, stream));
    addRoutes(api);
    done();
  });
}

export async function* limited(body: unknown, mostBytes: number): AsyncIterable<Buffer> {
  let bytes = 0;
  for await (const chunk of (body as AsyncIterable<Buffer> | undefined) ?? []) {
    if ((bytes += chunk.length) > mostBytes)
      throw new RefloatError('invalid_file', say('error.uploadTooLarge', { bytes: mostBytes }));
    yield chunk;
  }
}

export async function inScratchFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'refloat-upload-'));
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
