import { z } from 'zod';
import { eventMaker, headerOf, senderOptions } from '../../core/event-headers.ts';
import { role } from '../../core/ports/connector.ts';
import type { Sender } from '../../core/ports/sender.ts';
import { MISMATCH, isSigned, textKey, unsigned } from '../../core/signature.ts';
import { HOUR } from '../../core/units.ts';

export const sender = role({
  options: z.strictObject(senderOptions),
  create(options): Sender {
    const scheme = { keys: options.secret.map((secret) => textKey(secret.trim())), encoding: 'base64' } as const;
    const toEvent = eventMaker({
      extra: options.headers,
      isEventHeader: (name) => /^(x-)?shopify-/.test(name),
      // Shopify's Events drop the "X-" that its webhooks have.
      aliasOf: (name) => (name.startsWith('shopify-') ? `x-${name}` : undefined),
    });
    return {
      // X-Shopify-Event-Id is shared between subscriptions.
      eventId: 'headers.x-shopify-webhook-id',
      retriesForMs: 4 * HOUR,
      disablesHook: 'Shopify deletes a subscription made through the Admin API after 8 failures in a row.',
      verify(request) {
        const signature = headerOf(request, 'x-shopify-hmac-sha256') ?? headerOf(request, 'shopify-hmac-sha256');
        if (!signature) return unsigned('X-Shopify-Hmac-Sha256');
        return isSigned(scheme, [signature], request.body) ? toEvent(request) : MISMATCH;
      },
    };
  },
});
