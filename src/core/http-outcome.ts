import { clip } from './key.ts';
import { because, type Failure } from './outcome.ts';
import type { HttpReply } from './ports/http.ts';
import { plainWords, quoteOf } from './reply.ts';
import { say } from './sentences/index.ts';
import { SECOND } from './units.ts';

const NOT_PROCESSED = new Set([408, 425, 429, 503]);
/** How Varnish, Fastly and Envoy say, with a 503, that they gave up on a request which they did pass on. */
const PASSED_ON =
  /(?:byte|bytes|request|gateway|backend) time-?out|\btimed out|backend (?:fetch|read)|reset reason: (?:connection termination|remote reset)/i;
const WRONG_SET_UP = new Set([401, 403, 405, 407]);

/** The wait that a `Retry-After` header asks for, or undefined if it cannot be read. */
export function retryAfterMs(header: string | undefined, now: number): number | undefined {
  const text = header?.trim() ?? '';
  if (/^\d+$/.test(text)) return Number(text) * SECOND;
  if (!/^[A-Z][a-z]{2,8},? .*\d\d:\d\d:\d\d/.test(text)) return undefined;
  // The oldest of the three date forms names no zone.
  const at = Date.parse(text.endsWith('GMT') ? text : `${text} GMT`);
  return Number.isNaN(at) ? undefined : Math.max(0, at - now);
}

/** The failure that a reply's status stands for, or undefined for a 2xx. `keyed`: it had an Idempotency-Key. */
export function failureOfReply(reply: HttpReply, now: number, keyed = false): Failure | undefined {
  const { status } = reply;
  if (status >= 200 && status < 300) return undefined;
  const text = quoteOf(reply);
  const words = plainWords(text);
  const said = { status, reply: text, reason: words ? `HTTP ${status}: ${words}` : `HTTP ${status}` };
  const wait = retryAfterMs(reply.headers['retry-after'], now);

  if (status === 503 && PASSED_ON.test(`${reply.statusText} ${text}`))
    return { kind: 'doubt', ...said, retryAfterMs: wait, stillWorking: true };
  if (NOT_PROCESSED.has(status) || (keyed && status === 409))
    return { kind: 'unavailable', ...said, retryAfterMs: wait };
  // A gateway that gave up waiting has not stopped the work behind it.
  if (status >= 500)
    return { kind: 'doubt', ...said, retryAfterMs: wait, stillWorking: status === 504 || status === 524 };
  if (status < 400) {
    const target = reply.headers.location?.split('?')[0] ?? 'nowhere';
    return { kind: 'misconfigured', ...said, ...because(say('reason.redirected', { status, to: clip(target, 200) })) };
  }
  return { kind: WRONG_SET_UP.has(status) ? 'misconfigured' : 'invalid', ...said };
}
