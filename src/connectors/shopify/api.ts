import { z } from 'zod';
import { JSON_HEADERS } from '../../core/body.ts';
import { RefloatError } from '../../core/errors.ts';
import { stringifyJson } from '../../core/json.ts';
import { clip } from '../../core/key.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import type { HttpReply, HttpRequest } from '../../core/ports/http.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { readText, secret } from '../../core/schema.ts';
import { SECOND } from '../../core/units.ts';
import { credentialsOf, headerSecret } from '../../io/http-auth.ts';
import { httpRead } from '../../io/http-read.ts';
import { restating } from '../../io/listing.ts';

function originOf(shop: string): string | undefined {
  const name = /^(?:https:\/\/admin\.shopify\.com\/store\/([\w-]+).*|([\w-]+)(?:\.myshopify\.com\/?)?)$/i.exec(
    shop.trim(),
  );
  if (name) return `https://${name[1] ?? name[2]}.myshopify.com`;
  return /^https?:\/\//.test(shop) && URL.canParse(shop) ? new URL(shop).origin : undefined;
}

export const apiOptions = z.strictObject({
  shop: readText(originOf, 'Write the address that Shopify gave the shop, such as acme.myshopify.com.'),
  accessToken: headerSecret.optional(),
  clientId: secret.optional(),
  clientSecret: secret.optional(),
  apiVersion: z
    .string()
    .regex(/^\d{4}-\d\d$/, 'Write a version such as 2026-10.')
    .default('2026-10'),
});

export interface Connection<Node> {
  nodes?: Node[];
  pageInfo?: { hasNextPage?: boolean; endCursor?: string | null };
}

/** Gives a query's `data`, or throws. A query that costs too much is thrown with the code `too_costly`. */
export type Graphql = <Data>(query: string, variables: object, call: Call, attempts?: number) => Promise<Data>;

const envelope = z.object({
  data: z.unknown().optional(),
  errors: z
    .array(
      z.object({ message: z.string().default(''), extensions: z.object({ code: z.string().optional() }).optional() }),
    )
    .default([]),
  extensions: z
    .object({
      cost: z.object({
        requestedQueryCost: z.number(),
        throttleStatus: z.object({ currentlyAvailable: z.number(), restoreRate: z.number().positive() }),
      }),
    })
    .optional()
    .catch(undefined),
});

/** Shopify's passing failures arrive inside a 200. */
function passingFailureOf(reply: HttpReply) {
  if (reply.status !== 200 || !reply.body.includes('"errors"')) return undefined;
  const { errors = [], extensions } = envelope.safeParse(reply.json()).data ?? {};
  const has = (code: string) => errors.some((error) => error.extensions?.code === code);
  if (!has('THROTTLED')) return has('INTERNAL_SERVER_ERROR') ? { status: 500 } : undefined;
  if (!extensions) return { status: 429, waitMs: SECOND };
  const { requestedQueryCost, throttleStatus } = extensions.cost;
  return {
    status: 429,
    waitMs: ((requestedQueryCost - throttleStatus.currentlyAvailable) / throttleStatus.restoreRate) * SECOND,
  };
}

function dataOf(reply: HttpReply): unknown {
  const { data, errors: [error] = [] } = envelope.safeParse(reply.json()).data ?? {};
  // Partial data beside an error is not a page.
  if (data && !error) return data;
  const code = error?.extensions?.code;
  const words = `Shopify answered: ${clip(error?.message ?? reply.text(), 300)}`;
  if (code === 'MAX_COST_EXCEEDED' || /exceeds.*cost limit/i.test(words)) throw new RefloatError('too_costly', words);
  const hint = 'Give the app read_orders, read_customers and read_products, or set omit: [customer, products].';
  throw new RefloatError('refused_query', words, { hint: code === 'ACCESS_DENIED' ? hint : undefined });
}

function authorized(
  { shop, accessToken, clientId, clientSecret }: z.output<typeof apiOptions>,
  context: ConnectorContext,
) {
  const isClient = clientId !== undefined && clientSecret !== undefined;
  if (accessToken ? clientId || clientSecret : !isClient) {
    throw new RefloatError('no_credentials', 'Set either clientId and clientSecret, or accessToken.');
  }
  const tokenUrl = `${shop}/admin/oauth/access_token`;
  const auth = isClient
    ? { oauth2: { tokenUrl, clientId, clientSecret, params: {}, credentialsIn: 'body' as const } }
    : { bearer: accessToken };
  // It is ordinary OAuth2, but the token goes in a header of Shopify's own.
  function request(wanted: HttpRequest, call?: Call) {
    const { authorization, ...headers } = { ...wanted.headers };
    if (authorization) headers['x-shopify-access-token'] = authorization.slice('Bearer '.length);
    return context.http.request({ ...wanted, headers }, call);
  }
  return credentialsOf(auth, new URL(shop), { ...context, http: { request, close: () => context.http.close() } });
}

export function adminApi(options: z.output<typeof apiOptions>, context: ConnectorContext): Graphql {
  const { http, headers } = authorized(options, context);
  const shopify = restating({ ...context, http }, passingFailureOf);
  const url = `${options.shop}/admin/api/${options.apiVersion}/graphql.json`;
  return async <Data>(query: string, variables: object, call: Call, attempts = 8) => {
    const request = { url, headers: { ...JSON_HEADERS, ...headers }, body: stringifyJson({ query, variables }) };
    return dataOf(await httpRead(shopify, request, call, { attempts })) as Data;
  };
}
