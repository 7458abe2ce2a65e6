import { CONCEALED } from '../../core/concealer.ts';
import { type Failure, OutcomeError } from '../../core/outcome.ts';
import type { Delivery, Destination } from '../../core/ports/destination.ts';
import type { HttpRequest } from '../../core/ports/http.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { AbortableCall } from '../../io/call.ts';
import { USER_AGENT } from '../../io/http.ts';
import type { Endpoint } from './endpoint.ts';

const NOT_SENT = new Error('A preview sends nothing.');

class PreviewCall extends AbortableCall {
  request: HttpRequest | undefined;
}

/** The same endpoint, which hands each request to its call instead of sending it. */
function unplugged(endpoint: Endpoint): Endpoint {
  // Credentials that can be checked are a token that is fetched when a request is sent.
  const token = endpoint.check && { authorization: `Bearer ${CONCEALED}` };
  function request(wanted: HttpRequest, call?: Call): Promise<never> {
    const headers = { 'user-agent': USER_AGENT, ...wanted.headers, ...token };
    if (call instanceof PreviewCall) call.request = { ...wanted, headers };
    return Promise.reject(NOT_SENT);
  }
  return { ...endpoint, http: { request } };
}

/** The destination that `build` makes, with a preview that runs the very code that delivers. */
export function withPreview(endpoint: Endpoint, build: (endpoint: Endpoint) => Destination): Destination {
  let twin: Destination | undefined;

  async function preview(job: Delivery): Promise<HttpRequest> {
    twin ??= build(unplugged(endpoint));
    const call = new PreviewCall();
    const sending = twin.batchSize === undefined ? twin.deliver(job, call) : twin.deliverBatch([job], call);
    const refusal = await sending.catch((error: unknown) => {
      if (error !== NOT_SENT) throw error;
    });
    if (call.request) return call.request;
    throw new OutcomeError([refusal].flat()[0] as Failure);
  }

  return { ...build(endpoint), preview };
}
