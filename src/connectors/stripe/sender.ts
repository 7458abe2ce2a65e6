import { z } from 'zod';
import { HANDSHAKE, senderOptions } from '../../core/event-headers.ts';
import { role } from '../../core/ports/connector.ts';
import { duration } from '../../core/schema.ts';
import { say } from '../../core/sentences/index.ts';
import { DAY } from '../../core/units.ts';
import { signedSender } from '../signed-sender.ts';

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
  create: (options) =>
    // The whole `whsec_…` text is the key; it is not decoded.
    signedSender(options, {
      signing: {
        header: 'Stripe-Signature',
        encoding: 'hex',
        label: 'v1=',
        time: { label: 't=' },
        signed: ({ body }, time) => [{ lead: `${time}.`, body }],
      },
      afterSignature: (event) => (isPing(event.body) ? HANDSHAKE : event),
      eventId: 'body.id',
      retriesForMs: 3 * DAY,
      disablesHook: say('sender.stripeDisables'),
    }),
});
