import { failureOfReply } from '../core/http-outcome.ts';
import { type Failure, OutcomeError } from '../core/outcome.ts';
import type { HttpClient, HttpReply, HttpRequest } from '../core/ports/http.ts';
import type { Call, Clock } from '../core/ports/runtime.ts';
import { tooLong } from '../core/reply.ts';
import { Secrets } from '../core/secrets.ts';
import { inWords } from '../core/sentences/index.ts';
import { MINUTE, SECOND, formatDuration } from '../core/units.ts';
import { sleep } from './clock.ts';

/** A ConnectorContext is one. */
export interface ReadContext {
  http: Pick<HttpClient, 'request'>;
  clock: Clock;
  timeoutMs: number;
}

export interface ReadOptions {
  /** 5 unless set. Use 1 where the caller retries by itself, as the engine does for a finder. */
  attempts?: number | undefined;
  /** Statuses outside 2xx that are an answer, such as a 404 that means absent. */
  allow?: readonly number[] | undefined;
  /** A longer `Retry-After` than this fails the read. 5 minutes unless set. */
  longestWaitMs?: number | undefined;
}

const FIRST_WAIT_MS = SECOND / 2;
const LONGEST_WAIT_MS = 5 * MINUTE;

/** An address without its credentials and query, for messages. */
export function plainAddress(url: string | URL): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname;
}

function readError(request: HttpRequest, failure: Failure, attempts: number): OutcomeError {
  // Some servers quote the credential that they refuse.
  const secrets = new Secrets();
  secrets.addFrom({ ...request.headers, url: String(request.url) });
  const tries = attempts > 1 ? ` after ${attempts} tries` : '';
  const reason = secrets.redact(`Reading ${plainAddress(request.url)} failed${tries}: ${failure.reason}`);
  return new OutcomeError({ ...failure, reason, ...(failure.reply && { reply: secrets.redact(failure.reply) }) });
}

function failureOfRead(reply: HttpReply, now: number, allow: ReadOptions['allow']): Failure | undefined {
  if (allow?.includes(reply.status)) return undefined;
  // GitHub says "slow down" with a 403.
  const isThrottled = reply.status === 403 && 'retry-after' in reply.headers;
  const failure = failureOfReply(isThrottled ? { ...reply, status: 429 } : reply, now);
  if (failure || !reply.truncated) return failure;
  return { kind: 'misconfigured', reason: inWords(tooLong(reply)) };
}

/**
 * Sends a request that is safe to repeat, again after a passing failure, until it gets a whole 2xx reply.
 * Otherwise it throws an OutcomeError. Give a function where each try must be signed afresh.
 *
 * @example const orders = (await httpRead(context, { url, headers }, call)).json();
 */
export async function httpRead(
  { http, clock, timeoutMs }: ReadContext,
  wanted: HttpRequest | (() => HttpRequest | Promise<HttpRequest>),
  call: Call,
  { attempts = 5, allow, longestWaitMs = LONGEST_WAIT_MS }: ReadOptions = {},
): Promise<HttpReply> {
  for (let attempt = 1; ; attempt++) {
    call.signal.throwIfAborted();
    const request = { timeoutMs, ...(typeof wanted === 'function' ? await wanted() : wanted) };
    let failure: Failure | undefined;
    try {
      const reply = await http.request(request, call);
      failure = failureOfRead(reply, clock.now(), allow);
      if (!failure) return reply;
    } catch (error) {
      if (!(error instanceof OutcomeError)) throw error;
      failure = error.outcome;
    }
    const isLasting = failure.kind === 'unavailable' && failure.isLasting;
    if (
      failure.kind === 'invalid' ||
      failure.kind === 'misconfigured' ||
      isLasting ||
      attempt >= attempts ||
      call.signal.aborted
    ) {
      throw readError(request, failure, attempt);
    }
    const backoffMs = Math.min(MINUTE, FIRST_WAIT_MS * 2 ** (attempt - 1)) * (1 - Math.random() / 4);
    const waitMs = failure.retryAfterMs ?? backoffMs;
    if (waitMs > longestWaitMs) {
      const reason = `${failure.reason} (it asks for a wait of ${formatDuration(waitMs)})`;
      throw readError(request, { ...failure, reason }, attempt);
    }
    await sleep(clock, waitMs, call.signal);
  }
}
