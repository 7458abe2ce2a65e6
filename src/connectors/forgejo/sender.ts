import { z } from 'zod';
import { JSON_HEADERS } from '../../core/body.ts';
import { eventMaker, headerOf, senderOptions } from '../../core/event-headers.ts';
import { FORM_TYPE } from '../../core/form.ts';
import { role } from '../../core/ports/connector.ts';
import type { Sender } from '../../core/ports/sender.ts';
import { say } from '../../core/sentences/index.ts';
import { MISMATCH, forged, isSigned, textKey, unsigned } from '../../core/signature.ts';

const NO_PAYLOAD = forged(say('forged.noPayload'));

export const sender = role({
  options: z.strictObject(senderOptions),
  create(options): Sender {
    const scheme = { keys: options.secret.map(textKey), encoding: 'hex' } as const;
    const toEvent = eventMaker({
      extra: options.headers,
      isEventHeader: (name) => /^x-(forgejo|gitea|gogs|github)-/.test(name),
      aliasOf: (name) => (name.startsWith('x-gitea-') ? name.replace('gitea', 'forgejo') : undefined),
    });
    // No `eventId`: a replay by hand gets a new delivery id.
    return {
      retriesForMs: 0,
      verify(request) {
        const signature = headerOf(request, 'x-forgejo-signature') ?? headerOf(request, 'x-gitea-signature');
        if (!signature) return unsigned('X-Forgejo-Signature');

        // In the GET and form modes the signature covers the JSON, not the request that wraps it.
        if (request.method === 'GET') {
          const payload = new URLSearchParams(request.query).get('payload');
          if (payload === null) return NO_PAYLOAD;
          if (!isSigned(scheme, [signature], payload)) return MISMATCH;
          return {
            kind: 'event',
            headers: { ...toEvent(request).headers, ...JSON_HEADERS },
            body: Buffer.from(payload),
          };
        }
        if (!headerOf(request, 'content-type')?.toLowerCase().startsWith(FORM_TYPE)) {
          return isSigned(scheme, [signature], request.body) ? toEvent(request) : MISMATCH;
        }
        const form = new URLSearchParams(request.body.toString());
        const payload = form.get('payload');
        // A second field would be stored without having been signed.
        if (payload === null || form.size > 1) return NO_PAYLOAD;
        return isSigned(scheme, [signature], payload) ? toEvent(request) : MISMATCH;
      },
    };
  },
});
