import { z } from 'zod';
import type { Headers } from './body.ts';
import { concealer } from './concealer.ts';
import { FORM_TYPE } from './form.ts';
import type { Incoming, Verification } from './ports/sender.ts';
import { oneOrMany, secret } from './schema.ts';
import { SHORTEST_SECRET } from './secrets.ts';

const CREDENTIAL =
  /(^|[-_])(auth|authorization|authentication|sig|sign|jwt|session|bearer|pass|pwd|mac)([-_]|$)|signature|hmac|token|secret|passw|cookie|credential|(api|access|private)[-_]?key/;
/** These describe one connection, and would break the next. */
const HOP =
  /^(host|connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect|content-length|http2-settings|proxy-.*|:.*)$/;
/** Often a credential, but not always: kept only when asked for by name. */
const MAYBE_CREDENTIAL = /(?<!idempotency)[-_]key$|^key$|[-_](hash|digest)([-_]|$)/;
const NOT_ABOUT_THE_EVENT = new RegExp(
  '^(' +
    'accept.*|user-agent|referer|origin|date|from|range|if-.*|cache-control|pragma|priority|dnt|sec-.*|' +
    'upgrade-insecure-requests|max-forwards|content-(md5|digest|range)|digest|' +
    'traceparent|tracestate|baggage|b3|sentry-trace|newrelic|x-(b3|datadog|cloud-trace)-.*|' +
    'via|forwarded|cdn-loop|true-client-ip|remote-.*|x-(real-ip|client-ip|scheme|https|host|varnish)|' +
    'x-(forwarded|original|rewrite|http-method|method|envoy|amzn|azure|arr|vercel|ssl|authentik|replaced)(-.*)?|' +
    '(cf|cloudfront|fastly|fly|ngrok|tailscale|refloat|x-refloat)-.*' +
    ')$',
);
/** Senders choose the names, so the memory of them is bounded. */
const MOST_REMEMBERED = 500;

export const headerName = z
  .string()
  .regex(/^[\w-]+$/, 'Write the name of one header, such as X-Event-Id.')
  .toLowerCase();

const keptHeader = headerName
  .refine((name) => !CREDENTIAL.test(name), 'This header holds a credential, and those are never stored or forwarded.')
  .refine((name) => !HOP.test(name), 'This header belongs to one connection, so it cannot be forwarded.');

/** Options that every provider takes. */
export const headerOptions = { headers: z.array(keptHeader).default([]) };
/** Options that every provider with a secret takes. A list of secrets lets them be rotated. */
export const senderOptions = { secret: oneOrMany(secret), ...headerOptions };

/** For senders that are not known by name: whatever is not plumbing may describe the event. */
export function isCustomHeader(name: string): boolean {
  return !NOT_ABOUT_THE_EVENT.test(name) && !MAYBE_CREDENTIAL.test(name);
}

/** Whether a parameter of an address is named like a credential, as `token`, `apiKey` and `consumer_key` are. */
export function isCredentialParameter(name: string): boolean {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])/g, '_').toLowerCase();
  return CREDENTIAL.test(words) || MAYBE_CREDENTIAL.test(words);
}

export function headerOf(request: Incoming, name: string): string | undefined {
  const value = request.headers[name];
  return typeof value === 'object' ? value.join(', ') : value;
}

export interface HeaderRules {
  /** Names that the user asked for. */
  extra: readonly string[];
  isEventHeader?: ((name: string) => boolean) | undefined;
  /** The header that this source takes its credential from. */
  barred?: string | undefined;
  /** Credentials that travel with each request, which a proxy may copy into a header of any name. */
  tokens?: readonly string[];
  /** A second name for a header, so that one expression serves two families of names. */
  aliasOf?: (name: string) => string | undefined;
}

export type AuthenticEvent = Extract<Verification, { kind: 'event' }>;

export function tokenFinder(tokens: readonly string[]): (value: string) => boolean {
  // A short token could be part of any word, so it counts only as the value of a parameter.
  const conceal = concealer(tokens.map((token) => (token.length < SHORTEST_SECRET ? `=${token}` : token)));
  return (value) => conceal(value) !== value;
}

/** Gives the function that turns an authentic request into an event, with only the headers that may be kept. */
export function eventMaker(rules: HeaderRules): (request: Incoming) => AuthenticEvent {
  const always = ['content-type', 'content-encoding', ...rules.extra];
  const known = new Map<string, readonly string[]>();
  const holdsToken = tokenFinder(rules.tokens ?? []);

  function namesFor(name: string): readonly string[] {
    const isSafe = name !== rules.barred && !CREDENTIAL.test(name) && !HOP.test(name);
    const isKept = isSafe && (always.includes(name) || rules.isEventHeader?.(name));
    const names = isKept ? [name, rules.aliasOf?.(name) ?? []].flat() : [];
    if (known.size < MOST_REMEMBERED) known.set(name, names);
    return names;
  }

  return (request) => {
    const headers: Headers = {};
    for (const name in request.headers) {
      for (const kept of known.get(name) ?? namesFor(name)) {
        const value = headerOf(request, kept) ?? headerOf(request, name);
        if (value !== undefined && !holdsToken(value)) headers[kept] = value;
      }
    }
    return { kind: 'event', headers, body: request.body };
  };
}

export const HANDSHAKE: Verification = { kind: 'handshake' };

/** A request without a body carries its event in `query`, kept as a form. With no query, it only tests the address. */
export function withQueryAsBody(event: AuthenticEvent, method: string, query: string): Verification {
  if (event.body.length > 0) return { ...event, query };
  if (query === '') return method === 'GET' || method === 'HEAD' ? HANDSHAKE : event;
  const headers = { ...event.headers, 'content-type': FORM_TYPE };
  return { kind: 'event', headers, body: Buffer.from(query, 'latin1'), query };
}
