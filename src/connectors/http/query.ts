import { z } from 'zod';
import { JSON_HEADERS } from '../../core/body.ts';
import { RefloatError, textOf } from '../../core/errors.ts';
import type { Expression } from '../../core/expression.ts';
import { FORM_HEADERS, writeForm } from '../../core/form-writer.ts';
import { isRecord, stringifyJson } from '../../core/json.ts';
import { clip } from '../../core/key.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import type { HttpReply, HttpRequest } from '../../core/ports/http.ts';
import { count, expression, oneOrMany, size } from '../../core/schema.ts';
import { say } from '../../core/sentences/index.ts';
import { type Scope, compileValue } from '../../core/template.ts';
import { plainAddress } from '../../io/http-read.ts';
import { createEndpoint, endpointOptions, methodOption } from './endpoint.ts';

/** The options of a role that only reads. */
export function queryOptions(names: readonly string[]) {
  return {
    ...endpointOptions(names),
    method: methodOption(['GET', 'POST']).optional(),
    body: z.union([z.record(z.string(), z.unknown()), z.array(z.unknown())]).optional(),
    items: expression().optional(),
    maxReply: size.prefault('64MB'),
  };
}

export type QueryOptions = z.output<z.ZodObject<ReturnType<typeof queryOptions>>>;

/** The statuses that mean "no such record". */
export const absentOption = oneOrMany(
  count(200, 599).refine((status) => [204, 404, 410].includes(status), 'Only 204, 404 and 410 can mean absent.'),
).optional();

export function createQuery(options: QueryOptions, names: readonly string[], context: ConnectorContext) {
  const endpoint = createEndpoint(options, context);
  const body = options.body && compileValue(options.body, names, endpoint.escape);
  if (body && options.method === 'GET') throw new RefloatError('invalid_query', 'A GET request cannot have a body.');

  const [bodyHeaders, write] = endpoint.sendsForms ? [FORM_HEADERS, writeForm] : [JSON_HEADERS, stringifyJson];
  const request = (scope: Scope): HttpRequest & { url: URL } => ({
    url: endpoint.url(scope),
    method: options.method,
    headers: { accept: 'application/json', ...(body && bodyHeaders), ...endpoint.headers(scope) },
    body: body && write(body.render(scope)),
    maxReplyBytes: options.maxReply,
  });
  const uses = new Set([...endpoint.uses, ...(body?.uses ?? [])]);
  return {
    request,
    uses,
    address: endpoint.address,
    context: { http: endpoint.http, clock: context.clock, timeoutMs: context.timeoutMs },
  };
}

/** A reply's JSON, and the part of it that `items` names. */
export async function readItems(reply: HttpReply, url: URL, items: Expression | undefined) {
  let json: unknown;
  try {
    json = reply.json();
  } catch (cause) {
    const why = say('reply.from', { address: plainAddress(url), status: reply.status, why: textOf(cause) });
    throw new RefloatError('unexpected_reply', why, { cause });
  }
  return { json, found: items ? await items(json) : json };
}

/** For a reply that lacks what `items` should name. It gives the names of fields, never their values. */
export function missingList(url: URL, json: unknown, items: Expression | undefined): RefloatError {
  const fields = isRecord(json) ? clip(Object.keys(json).join(', '), 200) : '';
  const what = items ? `has no list at "${items.text}"` : 'is not a list';
  const has = Array.isArray(json) ? ' It is a list itself.' : fields && ` Its fields are: ${fields}.`;
  return new RefloatError('unexpected_reply', `The reply of ${plainAddress(url)} ${what}.${has}`, {
    hint: 'Set `items` to where the records are, or leave it out if the reply is the list.',
  });
}
