import { z } from 'zod';
import { senderOptions } from '../../core/event-headers.ts';
import { role } from '../../core/ports/connector.ts';
import { duration } from '../../core/schema.ts';
import { DAY } from '../../core/units.ts';
import { signedSender } from '../signed-sender.ts';

export const sender = role({
  // Paddle's library allows five seconds, which a slow proxy or clock would use up.
  options: z.strictObject({ ...senderOptions, tolerance: duration.prefault('5m') }),
  create: (options) =>
    signedSender(options, {
      signing: {
        header: 'Paddle-Signature',
        encoding: 'hex',
        label: 'h1=',
        separator: ';',
        time: { label: 'ts=' },
        signed: ({ body }, time) => [{ lead: `${time}:`, body }],
      },
      eventId: 'body.event_id',
      retriesForMs: 3 * DAY,
    }),
});
