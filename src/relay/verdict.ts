import { failureOfReply } from '../core/http-outcome.ts';
import { because, DONE, type Outcome } from '../core/outcome.ts';
import type { HttpReply } from '../core/ports/http.ts';
import { say } from '../core/sentences/index.ts';
import { partialSuccessOf } from './otlp.ts';
import type { Protocol } from './protocols.ts';

const LOKI_INGESTION_BLOCKED = 260;
/** Between the parts of Loki or Mimir. It comes as a 500, but no retry changes it. */
const OVER_GRPC_LIMIT = /ResourceExhausted.*larger than max/s;
/** A proxy's limit on size, which waiting does not lift. */
const TOO_LARGE = new Set([413, 414, 431]);

/** A link that is down is often answered by a router's or a proxy's own page. */
const isWebPage = ({ headers, body }: HttpReply) => body.length > 0 && headers['content-type']?.startsWith('text/html');

function ofSuccess(protocol: Protocol | undefined, reply: HttpReply): Outcome {
  const { status } = reply;
  if (status === LOKI_INGESTION_BLOCKED)
    return { kind: 'unavailable', status, ...because(say('relay.reason.blocked', { status })) };
  if (isWebPage(reply)) return { kind: 'misconfigured', status, ...because(say('relay.reason.webPage', { status })) };
  const partial = protocol?.name === 'OTLP' ? partialSuccessOf(reply) : undefined;
  if (!partial?.rejected) return DONE;
  const why = say('relay.reason.someRejected', { rejected: partial.rejected, said: partial.message });
  return { kind: 'invalid', status, ...because(why) };
}

/** What a back end's reply means for a batch. `invalid` makes it a dead letter, and any other failure holds the relay. */
export function outcomeOf(protocol: Protocol | undefined, reply: HttpReply, now: number): Outcome {
  const failure = failureOfReply(reply, now);
  if (!failure) return ofSuccess(protocol, reply);
  const { status, reason } = failure;
  // VictoriaMetrics says the same with a 400.
  if (status === 404 || (status === 400 && reason.includes('unsupported path requested')))
    return { ...failure, kind: 'misconfigured', status: 404 };
  if (isWebPage(reply) && !TOO_LARGE.has(reply.status))
    return failure.kind === 'invalid' ? { ...failure, kind: 'misconfigured' } : failure;
  if (OVER_GRPC_LIMIT.test(failure.reply ?? ''))
    return { ...failure, kind: 'invalid', ...because(say('relay.reason.tooLarge', { reason })) };
  // Final by OTLP's rules, and how Prometheus 2.42 refuses a sample beyond its out-of-order window.
  if (status === 500 && (protocol?.name === 'OTLP' || reason.includes('too old sample')))
    return { ...failure, kind: 'invalid' };
  return failure;
}

/** Whether a smaller request would have passed. */
export function isAboutSize({ status = 0, reply = '' }: Outcome): boolean {
  return TOO_LARGE.has(status) || OVER_GRPC_LIMIT.test(reply);
}
