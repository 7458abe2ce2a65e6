import { z } from 'zod';
import { HANDSHAKE, eventMaker, headerOf, senderOptions } from '../../core/event-headers.ts';
import { role } from '../../core/ports/connector.ts';
import type { Sender } from '../../core/ports/sender.ts';
import { duration } from '../../core/schema.ts';
import {
  MISMATCH,
  forged,
  isSigned,
  labelledItems,
  refuseAge,
  signedTime,
  textKey,
  unsigned,
} from '../../core/signature.ts';
import { DAY } from '../../core/units.ts';

const PING = /"type":\s*"v2\.core\.event_destination\.ping"/;
const THIN_EVENT = /"object":\s*"v2\.core\.event"/;
/** A ping embeds no object, so anything longer need not be searched. */
const LONGEST_PING = 1024;

function isPing(body: Buffer): boolean {
  if (body.length > LONGEST_PING) return false;
  const text = body.toString('latin1');
  return PING.test(text) && THIN_EVENT.test(text);
}

export const sender = role({
  options: z.strictObject({ ...senderOptions, tolerance: duration.prefault('5m') }),
  create(options): Sender {
    // The whole `whsec_…` text is the key; it is not decoded.
    const scheme = { keys: options.secret.map((secret) => textKey(secret.trim())), encoding: 'hex' } as const;
    const toEvent = eventMaker({ extra: options.headers });
    return {
      eventId: 'body.id',
      retriesForMs: 3 * DAY,
      disablesHook: 'Stripe may disable an endpoint that has failed for days, after warning by email.',
      verify(request, now) {
        const header = headerOf(request, 'stripe-signature');
        if (!header) return unsigned('Stripe-Signature');
        const [timestamp] = labelledItems(header, ',', 't=');
        const signedAt = signedTime(timestamp);
        const signatures = labelledItems(header, ',', 'v1=');
        if (signedAt === undefined || signatures.length === 0) {
          return forged('The Stripe-Signature header lacks its t= or v1= part.');
        }
        if (!isSigned(scheme, signatures, request.body, `${timestamp}.`)) return MISMATCH;
        // Like Stripe's own library, this refuses old signatures but not early ones.
        const late = refuseAge(Math.max(0, now - signedAt), options.tolerance);
        return late ?? (isPing(request.body) ? HANDSHAKE : toEvent(request));
      },
    };
  },
});
