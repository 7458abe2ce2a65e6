// The query of a webhook's address travels with its headers, and so is stored, shown and forwarded as they are.
import { unescape } from 'node:querystring';
import type { Headers } from './body.ts';
import { RefloatError, textOf } from './errors.ts';
import { type Fields, readForm } from './form.ts';
import { say } from './sentences/index.ts';

export const QUERY_HEADER = 'refloat-query';

/** The parameters that `isKept` takes, each exactly as it was written. */
export function filterQuery(query: string, isKept: (name: string, pair: string) => boolean): string {
  const nameOf = (pair: string) => unescape((pair.split('=', 1)[0] ?? '').replaceAll('+', ' '));
  return query
    .split('&')
    .filter((pair) => pair !== '' && isKept(nameOf(pair), pair))
    .join('&');
}

export function readQuery(headers: Readonly<Headers>): Fields {
  try {
    return readForm(Buffer.from(headers[QUERY_HEADER] ?? '', 'latin1'), headers['content-type'] ?? '');
  } catch (cause) {
    throw new RefloatError('unreadable_body', say('query.unreadable', { why: textOf(cause) }), { cause });
  }
}
