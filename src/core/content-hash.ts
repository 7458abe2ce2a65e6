// What `key: hash` is made of: all that a sender said, and nothing that may differ when it says the same again.
import { type Body, type Headers, bodyBytes } from './body.ts';
import { unpack } from './content.ts';
import { MULTIPART_TYPE, boundaryOf } from './form.ts';
import { exactAt, stringifyByValue } from './json.ts';
import { digestOf } from './key.ts';
import type { EventScope } from './payload.ts';
import { QUERY_HEADER, filterQuery } from './query.ts';
import { isWithdrawal } from './withdrawal.ts';

/** Parameters that tell of the request, not of the event. */
const PER_REQUEST = /^(_|ts|timestamp|nonce|attempts?|retry|retries|(retry|attempt)[-_]?(count|num|number))$/i;

function withQuery(content: Body, headers: Readonly<Headers>): string {
  const given = headers[QUERY_HEADER];
  // A request without a body has its query for one.
  const query = given === undefined || given === content ? '' : filterQuery(given, (name) => !PER_REQUEST.test(name));
  return query === '' ? digestOf(content) : digestOf(`${digestOf(content)}?${query.split('&').sort().join('&')}`);
}

/** Compressing stamps the time into a body, and a multipart form gets a new boundary each time. */
function contentOf(body: Body, headers: Readonly<Headers>): Body {
  let content = body;
  try {
    content = unpack(body, headers);
  } catch {
    // Its bytes are then all that it says.
  }
  const type = headers['content-type'] ?? '';
  const boundary = type.toLowerCase().startsWith(MULTIPART_TYPE) ? boundaryOf(type) : undefined;
  if (boundary === undefined) return content;
  return Buffer.from(bodyBytes(content).toString('latin1').replaceAll(`--${boundary}`, '--'), 'latin1');
}

export function hashOfRequest(body: Body, headers: Readonly<Headers>): string {
  const hash = withQuery(contentOf(body, headers), headers);
  return isWithdrawal(headers) ? digestOf(`gone ${hash}`) : hash;
}

/** Of a listed record, an added payload or an item of a split. */
export function hashOfValue(scope: EventScope): string {
  const { body, headers } = scope;
  if (typeof body !== 'number') return withQuery(stringifyByValue(body), headers);
  return withQuery(String(exactAt(scope.parts({ body: true, query: false }), 'body')), headers);
}

/** Of a job as it is stored, to tell a repeat of its event from other content under the same key. */
export function hashOfStored(body: Body, storedHeaders: string | null | undefined): string {
  return storedHeaders ? hashOfRequest(body, JSON.parse(storedHeaders) as Headers) : digestOf(body);
}
