import { z } from 'zod';
import { HANDSHAKE, senderOptions } from '../../core/event-headers.ts';
import { role } from '../../core/ports/connector.ts';
import { say } from '../../core/sentences/index.ts';
import { DAY } from '../../core/units.ts';
import { fieldsOf, oneForEach, signedSender } from '../signed-sender.ts';

export const sender = role({
  options: z.strictObject(senderOptions),
  create: (options) =>
    signedSender(options, {
      signing: { header: 'X-Xero-Signature', encoding: 'base64' },
      afterSignature(event) {
        // "Intent to receive" has no events. It also comes with a wrong signature, and then wants 401.
        const { events } = fieldsOf(event);
        return Array.isArray(events) && events.length === 0 ? HANDSHAKE : event;
      },
      answer: { body: '' },
      refusesSilently: true,
      eventsIn: (payload) => oneForEach(payload, 'events'),
      // The sequence numbers belong to the request, and an event has no id of its own.
      eventId: 'body.events[0].[tenantId, eventCategory, resourceId, eventType, eventDateUtc]',
      retriesForMs: DAY,
      disablesHook: say('sender.xeroDisables'),
    }),
});
