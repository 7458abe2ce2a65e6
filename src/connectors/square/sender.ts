import { z } from 'zod';
import { senderOptions } from '../../core/event-headers.ts';
import { role } from '../../core/ports/connector.ts';
import { DAY } from '../../core/units.ts';
import { addressOptions, signedAddress } from '../signed-address.ts';
import { signedSender } from '../signed-sender.ts';

export const sender = role({
  options: z.strictObject({ ...senderOptions, ...addressOptions }),
  create(options, context) {
    const address = signedAddress(options.url, context);
    return signedSender(options, {
      signing: {
        header: 'X-Square-HmacSha256-Signature',
        encoding: 'base64',
        signed: (request) => [{ lead: address.of(request), body: request.body }],
        mismatch: address.mismatch,
      },
      isEventHeader: (name) => name === 'square-environment',
      eventId: 'body.event_id',
      retriesForMs: DAY,
    });
  },
});
