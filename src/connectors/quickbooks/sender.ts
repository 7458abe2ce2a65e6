import { z } from 'zod';
import { senderOptions } from '../../core/event-headers.ts';
import { role } from '../../core/ports/connector.ts';
import { DAY } from '../../core/units.ts';
import { signedSender } from '../signed-sender.ts';

export const sender = role({
  options: z.strictObject(senderOptions),
  create: (options) =>
    signedSender(options, {
      signing: { header: 'Intuit-Signature', encoding: 'base64' },
      eventsIn: (payload) => (Array.isArray(payload) ? payload.map((event: unknown) => [event]) : [payload]),
      eventId: 'body.id',
      // Intuit goes on every six hours and names no end, so only the first day is counted on.
      retriesForMs: DAY,
    }),
});
