import type { Body, Headers } from '../../core/body.ts';
import { messageOf } from '../../core/errors.ts';
import { writeForm } from '../../core/form-writer.ts';
import { FORM_TYPE } from '../../core/form.ts';
import { OutcomeError } from '../../core/outcome.ts';
import { formatOf } from '../../core/payload.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import type { Delivery } from '../../core/ports/destination.ts';
import type { HttpReply } from '../../core/ports/http.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { readQuery } from '../../core/query.ts';
import { parseServerTiming } from '../../core/server-timing.ts';
import { decodeStandardSecret, signStandard } from '../../core/signature.ts';
import { type Scope, headerText } from '../../core/template.ts';
import type { Endpoint } from './endpoint.ts';
import type { SendOptions } from './options.ts';

function readOrRefuse(read: () => unknown): unknown {
  try {
    return read();
  } catch (cause) {
    throw new OutcomeError({ kind: 'invalid', reason: messageOf(cause) }, { cause });
  }
}

/** What the placeholders see of a job. The body is parsed only if one of them reads it. */
export function scopeOfJob(job: Delivery, receipt?: string): Scope {
  const { key, flow, attempt, idempotencyKey, headers } = job;
  return {
    key,
    flow,
    attempt,
    idempotencyKey,
    headers,
    receipt,
    record: job.found,
    get body() {
      return readOrRefuse(() => job.payload());
    },
    get query() {
      return readOrRefuse(() => readQuery(headers));
    },
  };
}

/** Sends one request, after adding the user's headers and the signature to `headers`. */
export function createSend(options: SendOptions, endpoint: Endpoint, context: ConnectorContext) {
  const { method, maxReply: maxReplyBytes } = options;
  const keys = options.sign?.map(decodeStandardSecret);

  return async (headers: Headers, content: Body, id: string, scope: Scope, call: Call): Promise<HttpReply> => {
    const body = method === 'GET' ? undefined : content;
    // Without it, Laravel answers bad data with a redirect.
    headers.accept = 'application/json, */*;q=0.8';
    Object.assign(headers, endpoint.headers(scope));
    if (keys) Object.assign(headers, signStandard(keys, { id, now: context.clock.now(), body: body ?? '' }));
    const reply = await endpoint.http.request({ url: endpoint.url(scope), method, headers, body, maxReplyBytes }, call);
    const timing = reply.headers['server-timing'];
    if (timing) for (const [name, ms] of parseServerTiming(timing)) call.record(`server:${name}`, ms);
    return reply;
  };
}

/** The job's payload as a form, with `headers` changed to say so. A body that is one already is left as it is. */
function asForm(job: Delivery, headers: Headers): Body {
  if (formatOf(job.body, headers['content-type']) === 'form') return job.body;
  const form = writeForm(readOrRefuse(() => job.payload()));
  headers['content-type'] = FORM_TYPE;
  delete headers['content-encoding'];
  return form;
}

const NO_VALUES: Scope = {};

/** Sends one job as it was stored. */
export function createJobSend(options: SendOptions, endpoint: Endpoint, context: ConnectorContext) {
  const send = createSend(options, endpoint, context);
  const hasPlaceholders = endpoint.uses.length > 0;

  return (job: Delivery, call: Call, id = job.idempotencyKey): Promise<HttpReply> => {
    const headers: Headers = Object.assign({}, job.headers);
    headers['idempotency-key'] = id;
    headers['refloat-key'] = headerText(job.key);
    headers['refloat-attempt'] = String(job.attempt);
    if (job.callbackUrl) headers['refloat-callback'] = job.callbackUrl;
    // A workflow posts to this address, so a sender must never be the one who names it.
    else if ('refloat-callback' in headers) delete headers['refloat-callback'];
    const body = endpoint.sendsForms && options.method !== 'GET' ? asForm(job, headers) : job.body;
    return send(headers, body, id, hasPlaceholders ? scopeOfJob(job) : NO_VALUES, call);
  };
}
