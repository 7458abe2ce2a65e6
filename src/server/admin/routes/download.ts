import { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';
import type { Engine } from '../../../engine/model.ts';

const TYPES = { csv: 'text/csv', jsonl: 'application/jsonl', md: 'text/markdown' };

export function download(
  { secrets }: Engine,
  reply: FastifyReply,
  [name, extension]: [string, keyof typeof TYPES],
  pieces: AsyncIterable<string> | Iterable<string>,
): FastifyReply {
  async function* concealed() {
    for await (const piece of pieces) yield secrets.redact(piece);
  }
  return reply
    .type(`${TYPES[extension]}; charset=utf-8`)
    .header('content-disposition', `attachment; filename*=UTF-8''${encodeURIComponent(name)}.${extension}`)
    .send(Readable.from(concealed()));
}

/** A report brings its own styles, and has no use for anything else. */
const REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'; sandbox allow-modals";

export function sendReport(
  engine: Engine,
  reply: FastifyReply,
  { name, format, page }: { name: string; format: 'html' | 'markdown'; page: string },
): FastifyReply {
  if (format === 'markdown') return download(engine, reply, [name, 'md'], [page]);
  return reply
    .type('text/html; charset=utf-8')
    .header('content-security-policy', REPORT_POLICY)
    .send(Buffer.from(page));
}
