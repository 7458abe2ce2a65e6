import { z } from 'zod';
import { senderOptions } from '../../core/event-headers.ts';
import { role } from '../../core/ports/connector.ts';
import { say } from '../../core/sentences/index.ts';
import { HOUR } from '../../core/units.ts';
import { signedSender } from '../signed-sender.ts';

export const sender = role({
  options: z.strictObject(senderOptions),
  create: (options) =>
    signedSender(options, {
      signing: { header: 'Typeform-Signature', encoding: 'base64', label: 'sha256=' },
      eventId: 'body.event_id',
      // Its ten hours are for a 503 only, and a proxy answers 502 for a server that is down.
      retriesForMs: 4 * HOUR,
      disablesHook: say('sender.typeformDisables'),
    }),
});
