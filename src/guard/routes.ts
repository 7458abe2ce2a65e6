import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { JSON_HEADERS } from '../core/body.ts';
import { codeOf, textOf } from '../core/errors.ts';
import { stringifyJson } from '../core/json.ts';
import { digestOf } from '../core/key.ts';
import { type Language, worded } from '../core/sentences/index.ts';
import type { GuardStatus } from './status.ts';

interface Routed {
  currentStatus(): Promise<GuardStatus>;
  round(): Promise<unknown>;
}

const digest = (text: string) => Buffer.from(digestOf(text));

/** Answers `GET /guard/health` and `POST /guard/round`. False for any other path. */
export function route(
  guard: Routed,
  token: string | undefined,
  language: Language,
  request: IncomingMessage,
  response: ServerResponse,
): boolean {
  const path = request.url?.split('?')[0];
  if (path !== '/guard/health' && path !== '/guard/round') return false;
  request.resume();
  const answer = (status: number, body: unknown, headers = {}) =>
    void response
      .writeHead(status, { ...JSON_HEADERS, 'cache-control': 'no-store', ...headers })
      .end(stringifyJson(worded(body, language)));
  const offered = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? '')?.[1] ?? '';
  const isTrusted = token !== undefined && timingSafeEqual(digest(offered), digest(token));

  if (path === '/guard/health') {
    void guard.currentStatus().then(({ health: { ok, pressure, reason } }) => {
      // The reason may name hosts and services.
      answer(ok ? 200 : 503, { ok, pressure, ...(isTrusted && { reason }) });
    });
  } else if (request.method !== 'POST') {
    answer(405, { error: 'Use POST.' }, { allow: 'POST' });
  } else if (!isTrusted) {
    const error = token ? 'Send guard.token as a Bearer token.' : 'Set guard.token to open this route.';
    answer(401, { error }, { 'www-authenticate': 'Bearer' });
  } else {
    guard.round().then(
      (result) => answer(200, result),
      (error: unknown) => answer(codeOf(error) === 'guard_busy' ? 409 : 503, { error: textOf(error) }),
    );
  }
  return true;
}
