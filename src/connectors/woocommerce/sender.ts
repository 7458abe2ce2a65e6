import { z } from 'zod';
import { HANDSHAKE, eventMaker, headerOf, senderOptions } from '../../core/event-headers.ts';
import { role } from '../../core/ports/connector.ts';
import type { Sender } from '../../core/ports/sender.ts';
import { MISMATCH, isSigned, textKey, unsigned } from '../../core/signature.ts';
import { decodeEntities } from './entities.ts';

const PING = /^webhook_id=\d+$/;
const LONGEST_PING = 40;

export const sender = role({
  options: z.strictObject(senderOptions),
  create(options): Sender {
    const scheme = { keys: options.secret.map(decodeEntities).map(textKey), encoding: 'base64' } as const;
    const toEvent = eventMaker({ extra: options.headers, isEventHeader: (name) => name.startsWith('x-wc-webhook-') });
    // No `eventId`: different orders that are sent in the same second share one delivery id.
    return {
      retriesForMs: 0,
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
