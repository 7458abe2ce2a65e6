import { z } from 'zod';
import { HANDSHAKE, eventMaker, headerOf, senderOptions } from '../../core/event-headers.ts';
import { role } from '../../core/ports/connector.ts';
import type { Sender } from '../../core/ports/sender.ts';
import { MISMATCH, isSigned, textKey, unsigned } from '../../core/signature.ts';

const PREFIX = 'sha256=';

export const isGitHubHeader = (name: string) => name.startsWith('x-github-');

export const sender = role({
  options: z.strictObject(senderOptions),
  create(options): Sender {
    const scheme = { keys: options.secret.map(textKey), encoding: 'hex' } as const;
    const toEvent = eventMaker({ extra: options.headers, isEventHeader: isGitHubHeader });
    return {
      eventId: 'headers.x-github-delivery',
      retriesForMs: 0,
      verify(request) {
        const header = headerOf(request, 'x-hub-signature-256');
        if (!header || header === PREFIX) return unsigned('X-Hub-Signature-256');
        if (!header.startsWith(PREFIX) || !isSigned(scheme, [header.slice(PREFIX.length)], request.body))
          return MISMATCH;
        return request.headers['x-github-event'] === 'ping' ? HANDSHAKE : toEvent(request);
      },
    };
  },
});
