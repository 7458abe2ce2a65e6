import { z } from 'zod';
import type { Headers } from '../../core/body.ts';
import { HANDSHAKE, eventMaker, headerOf, senderOptions } from '../../core/event-headers.ts';
import { parseJson } from '../../core/json.ts';
import { clip } from '../../core/key.ts';
import { role } from '../../core/ports/connector.ts';
import type { Sender, SenderError } from '../../core/ports/sender.ts';
import { say } from '../../core/sentences/index.ts';
import { MISMATCH, isSigned, textKey, unsigned } from '../../core/signature.ts';
import { decodeEntities } from './entities.ts';

const PING = /^webhook_id=\d+$/;
const LONGEST_PING = 40;
/** WordPress writes every error so. A coupon has a `code` too, but starts with its `id`. */
const ERROR = /^\{"code":"([^"\\]+)","message":("(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-f]{4})*")/u;
const ERROR_START = Buffer.from('{"code":');

/** The shop asks its own API for the record, as the webhook's owner, and sends whatever that answers. */
function errorIn(body: Buffer, headers: Headers): SenderError | undefined {
  if (!ERROR_START.equals(body.subarray(0, ERROR_START.length))) return undefined;
  const [, code, message = '""'] = ERROR.exec(body.toString()) ?? [];
  // A record that was deleted before its turn came says nothing about the webhook.
  if (!code || code.endsWith('_invalid_id')) return undefined;
  const id = headers['x-wc-webhook-id'] ?? '';
  return {
    problem: say('woo.hookError', { id, code, message: clip(String(parseJson(message)), 200) }),
    advice: code.startsWith('woocommerce_rest_cannot_') ? say('woo.hookOwner', { id }) : say('woo.hookBlocked'),
  };
}

export const sender = role({
  options: z.strictObject(senderOptions),
  create(options): Sender {
    const scheme = { keys: options.secret.map(decodeEntities).map(textKey), encoding: 'base64' } as const;
    const toEvent = eventMaker({ extra: options.headers, isEventHeader: (name) => name.startsWith('x-wc-webhook-') });
    // No `eventId`: different orders that are sent in the same second share one delivery id.
    return {
      retriesForMs: 0,
      errors: { topicHeader: 'x-wc-webhook-topic', errorIn },
      disablesHook: 'WooCommerce disables a webhook on the 7th failure in a row, and queues nothing meanwhile.',
      verify(request) {
        const { body } = request;
        const signature = headerOf(request, 'x-wc-webhook-signature');
        if (signature) return isSigned(scheme, [signature], body) ? toEvent(request) : MISMATCH;
        return body.length <= LONGEST_PING && PING.test(body.toString())
          ? HANDSHAKE
          : unsigned('X-WC-Webhook-Signature');
      },
    };
  },
});
