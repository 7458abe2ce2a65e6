import { z } from 'zod';
import { headerOf, senderOptions } from '../../core/event-headers.ts';
import { isRecord } from '../../core/json.ts';
import { toKey } from '../../core/key.ts';
import { role } from '../../core/ports/connector.ts';
import type { Incoming } from '../../core/ports/sender.ts';
import { duration } from '../../core/schema.ts';
import { say } from '../../core/sentences/index.ts';
import { forged } from '../../core/signature.ts';
import { DAY } from '../../core/units.ts';
import { fieldsOf, signedSender, type Signed } from '../signed-sender.ts';

const OTHER_RECORD = forged(say('forged.otherRecord'));

const signedIdOf = ({ query }: Incoming) => new URLSearchParams(query).get('data.id')?.trim();

function signed(request: Incoming, time: string): Signed[] {
  const id = signedIdOf(request);
  const requestId = headerOf(request, 'x-request-id');
  const rest = `${requestId ? `request-id:${requestId};` : ''}ts:${time};`;
  if (!id) return [{ body: rest }];
  // Its manual says to put the id in lower case, and its library does not.
  return [{ body: `id:${id};${rest}` }, { body: `id:${id.toLowerCase()};${rest}` }];
}

export const sender = role({
  // No time limit by default, as in its library: nothing says that a retry is signed anew.
  options: z.strictObject({ ...senderOptions, tolerance: duration.prefault('0s') }),
  create: (options) =>
    signedSender(options, {
      signing: { header: 'X-Signature', encoding: 'hex', label: 'v1=', time: { label: 'ts=' }, signed },
      afterSignature(event, request) {
        // The body is not signed, but flows read the id from it.
        const { data } = fieldsOf(event);
        const signedId = signedIdOf(request);
        if (!signedId || !isRecord(data) || data.id === undefined) return event;
        return toKey(data.id)?.toLowerCase() === toKey(signedId)?.toLowerCase() ? event : OTHER_RECORD;
      },
      // `body.id` is not always the notification's own: for some topics it is the record's.
      keysByContent: true,
      retriesForMs: 4 * DAY,
    }),
});
