import { z } from 'zod';
import { eventMaker, headerOptions, isCustomHeader, withQueryAsBody } from '../../core/event-headers.ts';
import { role } from '../../core/ports/connector.ts';
import type { Sender } from '../../core/ports/sender.ts';

export const sender = role({
  options: z.strictObject(headerOptions),
  create(options): Sender {
    const toEvent = eventMaker({ extra: options.headers, isEventHeader: isCustomHeader });
    return { retriesForMs: 0, verify: (request) => withQueryAsBody(toEvent(request), request.method, request.query) };
  },
});
