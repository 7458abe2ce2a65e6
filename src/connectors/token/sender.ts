import { z } from 'zod';
import {
  eventMaker,
  headerName,
  headerOf,
  isCustomHeader,
  senderOptions,
  tokenFinder,
  withQueryAsBody,
} from '../../core/event-headers.ts';
import { role } from '../../core/ports/connector.ts';
import type { Sender } from '../../core/ports/sender.ts';
import { filterQuery } from '../../core/query.ts';
import { say } from '../../core/sentences/index.ts';
import { forged, isSameSecret } from '../../core/signature.ts';

const BEARER = /^bearer +/i;
const WRONG = forged(say('forged.token'));

export const sender = role({
  options: z
    .strictObject({ ...senderOptions, header: headerName.optional(), query: z.string().min(1).optional() })
    .refine(({ header, query }) => !(header && query), 'Set either header or query, not both.'),
  create({ secret, headers, header = 'authorization', query }): Sender {
    const tokens = secret.map((token) => token.trim().replace(BEARER, ''));
    const isRight = (given: string) => tokens.some((token) => isSameSecret(given, token));
    const holdsToken = tokenFinder(tokens);
    const toEvent = eventMaker({ extra: headers, isEventHeader: isCustomHeader, barred: header, tokens });
    const missing = forged(query ? say('forged.noParameter', { name: query }) : say('forged.noHeader', { header }));
    return {
      retriesForMs: 0,
      verify(request) {
        if (query === undefined) {
          const given = headerOf(request, header);
          if (!given) return missing;
          if (!isRight(given.replace(BEARER, ''))) return WRONG;
          return withQueryAsBody(toEvent(request), request.method, request.query);
        }
        const given = new URLSearchParams(request.query).get(query);
        if (!given) return missing;
        // A base64 token that was pasted into an address unescaped has had its "+" read as a space.
        if (!isRight(given) && !isRight(given.replaceAll(' ', '+'))) return WRONG;
        const rest = filterQuery(request.query, (name, pair) => name !== query && !holdsToken(pair));
        return withQueryAsBody(toEvent(request), request.method, rest);
      },
    };
  },
});
