import { type Headers, JSON_HEADERS } from '../core/body.ts';
import { messageOf } from '../core/errors.ts';
import { failureOfReply } from '../core/http-outcome.ts';
import { stringifyJson } from '../core/json.ts';
import { because, OutcomeError } from '../core/outcome.ts';
import type { HttpReply, HttpRequest } from '../core/ports/http.ts';
import type { Clock } from '../core/ports/runtime.ts';
import type { Text } from '../core/sentences/index.ts';
import { basicAuth } from './http-auth.ts';

/** `path`, with its query if it has one, below a base address that may itself have a path. */
export function below(base: string, path: string): URL {
  const folder = new URL(base);
  folder.pathname = folder.pathname.replace(/\/*$/, '/');
  const url = new URL(path.replace(/^\/?/, './'), folder);
  url.search ||= folder.search;
  return url;
}

/** A Bearer token, or else a user and password, as a header. */
export function authorization(login: {
  token?: string | undefined;
  user?: string | undefined;
  password?: string | undefined;
}): Record<string, string> {
  if (login.token) return { authorization: `Bearer ${login.token}` };
  if (!login.password) return {};
  return { authorization: basicAuth(login.user ?? '', login.password) };
}

/** A GET, or with a `body` a POST of it as JSON. */
export function jsonRequest(url: URL, headers: Headers, body?: unknown): HttpRequest {
  if (body === undefined) return { url, headers };
  return { url, headers: { ...JSON_HEADERS, ...headers }, body: stringifyJson(body) };
}

/** The reply if it is a 2xx. Otherwise throws an OutcomeError with the far side's words. */
export function accepted(reply: HttpReply, clock: Clock): HttpReply {
  const failure = failureOfReply(reply, clock.now());
  if (failure) throw new OutcomeError(failure);
  return reply;
}

/** The JSON of a 2xx reply. Anything else is thrown as an OutcomeError. */
export function answerOf(reply: HttpReply, clock: Clock): unknown {
  accepted(reply, clock);
  try {
    return reply.json();
  } catch (error) {
    throw new OutcomeError({ kind: 'doubt', reason: messageOf(error), status: reply.status, reply: reply.text() });
  }
}

/** For requests that carry no product: a refusal there, such as a 404, is no product's fault. */
export function blameSetUp(error: unknown): never {
  if (!(error instanceof OutcomeError) || error.outcome.kind !== 'invalid') throw error;
  throw new OutcomeError({ ...error.outcome, kind: 'misconfigured' });
}

export function wrongSetUp(reason: Text): OutcomeError {
  return new OutcomeError({ kind: 'misconfigured', ...because(reason) });
}
