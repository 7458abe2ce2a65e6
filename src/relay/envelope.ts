import { unescape } from 'node:querystring';
import type { Headers } from '../core/body.ts';
import type { Delivery } from '../core/ports/destination.ts';
import type { Incoming } from '../core/ports/sender.ts';
import { SECRET_NAME } from '../core/secrets.ts';
import { protocolAt, type Protocol } from './protocols.ts';

// What is stored beside a batch's bytes, and what never is.

/** The stored header that holds a batch's path and query. */
export const TARGET = 'refloat-target';

export type Batch = Pick<Delivery, 'id' | 'headers' | 'body'>;

export function protocolOf({ headers }: Pick<Batch, 'headers'>): Protocol | undefined {
  return protocolAt(headers[TARGET]?.split('?', 1)[0] ?? '');
}

const KEPT_HEADER =
  /^(content-(type|encoding)|x-prometheus-remote-write-version|x-scope-orgid|thanos-tenant|accountid|projectid|vl-.*)$/;
/** InfluxDB 1 takes its user and password in the query, and VictoriaMetrics an `authKey`. */
const CREDENTIAL_PARAMETER = /^(u|p|authkey|key)$/i;

/** The content and tenant headers. */
export function keptHeaders({ headers }: Incoming): Headers {
  const kept: Headers = {};
  for (const name in headers) if (KEPT_HEADER.test(name)) kept[name] = String(headers[name]);
  return kept;
}

/** The path and the query as they were sent, less any credentials. */
export function targetOf(path: string, query: string): string {
  if (query === '') return path;
  const kept = query.split('&').filter((pair) => {
    const name = unescape(pair.split('=', 1)[0] ?? '');
    return !CREDENTIAL_PARAMETER.test(name) && !SECRET_NAME.test(name);
  });
  return kept.length > 0 ? `${path}?${kept.join('&')}` : path;
}

/** The token in whichever form the sender can give one: Bearer, Influx's `Token` or `p`, or a Basic password. */
export function presentedToken({ headers, query }: Incoming): string {
  const [, scheme, value = ''] = /^(bearer|token|basic) +(.+)$/i.exec(String(headers.authorization)) ?? [];
  if (!scheme) return new URLSearchParams(query).get('p') ?? '';
  if (scheme.toLowerCase() !== 'basic') return value;
  const login = Buffer.from(value, 'base64').toString();
  return login.slice(login.indexOf(':') + 1);
}
