import { RefloatError, messageOf } from '../../core/errors.ts';
import { failureOfReply, retryAfterMs } from '../../core/http-outcome.ts';
import { clip } from '../../core/key.ts';
import type { Outcome } from '../../core/outcome.ts';
import type { Delivery } from '../../core/ports/destination.ts';
import type { HttpReply } from '../../core/ports/http.ts';
import type { Call, Clock } from '../../core/ports/runtime.ts';
import { HOUR } from '../../core/units.ts';
import { type Endpoint, sameOrigin } from './endpoint.ts';
import { orDoubt } from './judge.ts';
import type { PollOptions, SendOptions } from './options.ts';
import { holds, quoting, refuses, scopeOfReply } from './reply.ts';
import { scopeOfJob } from './send.ts';

const LONGEST_RECEIPT = 4096;

/** Follows a job that the destination has accepted and will finish later. */
export function createPoller(options: PollOptions, sending: SendOptions, endpoint: Endpoint, clock: Clock) {
  const address = options.url && endpoint.locate(options.url);
  if (address && address.base.origin !== endpoint.address.base.origin) {
    throw new RefloatError(
      'invalid_poll',
      'poll.url must be on the same host as url, since it gets the same credentials.',
    );
  }

  function waiting(receipt: string, reply?: HttpReply): Outcome {
    const asked = retryAfterMs(reply?.headers['retry-after'], clock.now()) ?? 0;
    return {
      kind: 'accepted',
      receipt,
      status: reply?.status,
      pollAfterMs: Math.max(options.every, Math.min(asked, HOUR)),
    };
  }

  /** The outcome of a successful send. */
  function accept(job: Delivery, reply: HttpReply): Promise<Outcome> {
    return orDoubt(reply, async () => {
      const value = await options.receipt(scopeOfReply(reply));
      const text =
        typeof value === 'string' || typeof value === 'number' || typeof value === 'bigint' ? String(value) : '';
      if (text === '' || clip(text, LONGEST_RECEIPT) !== text) throw new Error(`no receipt at ${options.receipt.text}`);
      const receipt = options.url ? text : sameOrigin(text, endpoint.url(scopeOfJob(job)))?.href;
      if (receipt === undefined) throw new Error('the receipt is an address on another host');
      return waiting(receipt, reply);
    });
  }

  /** A poll that fails says nothing about the job, which keeps waiting until its deadline. */
  async function poll(job: Delivery, receipt: string, call: Call): Promise<Outcome> {
    try {
      const values = scopeOfJob(job, receipt);
      const url = address?.render(values) ?? sameOrigin(receipt, endpoint.address.base);
      if (!url) throw new Error('The receipt is an address on another host.');
      const headers = { accept: 'application/json', ...endpoint.headers(values) };
      const reply = await endpoint.http.request({ url, headers, maxReplyBytes: sending.maxReply }, call);
      const scope = scopeOfReply(reply);
      if (await refuses(options.failed, scope)) return { kind: 'invalid', ...quoting(reply, 'Accepted, then failed') };
      if (await holds(options.done, scope)) return { kind: 'done', status: reply.status };
      return { ...waiting(receipt, reply), reply: failureOfReply(reply, clock.now())?.reason };
    } catch (error) {
      return { ...waiting(receipt), reply: messageOf(error) };
    }
  }

  return { accept, poll };
}
