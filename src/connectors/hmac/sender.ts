import { z } from 'zod';
import { eventMaker, headerName, headerOf, isCustomHeader, senderOptions } from '../../core/event-headers.ts';
import { role } from '../../core/ports/connector.ts';
import type { Sender } from '../../core/ports/sender.ts';
import { duration } from '../../core/schema.ts';
import { say } from '../../core/sentences/index.ts';
import { MISMATCH, forged, isSigned, refuseAge, signedTime, textKey, unsigned } from '../../core/signature.ts';

const HEX_LENGTHS = { sha1: 40, sha256: 64, sha384: 96, sha512: 128 };

const timestampOptions = z.strictObject({
  header: headerName,
  signed: z
    .string()
    .regex(
      /^[ -z|~]*\{timestamp\}[ -z|~]*\{body\}$/,
      'Write {timestamp} once and end with {body}, such as "v0:{timestamp}:{body}".',
    )
    .default('{timestamp}.{body}'),
  tolerance: duration.prefault('5m'),
});

export const sender = role({
  options: z.strictObject({
    ...senderOptions,
    header: headerName.default('x-signature'),
    algorithm: z.enum(['sha256', 'sha1', 'sha384', 'sha512']).default('sha256'),
    encoding: z.enum(['hex', 'base64', 'base64url']).optional(),
    prefix: z.string().optional(),
    timestamp: timestampOptions.optional(),
  }),
  create(options): Sender {
    const { algorithm, timestamp } = options;
    const keys = options.secret.map(textKey);
    const hex = { keys, algorithm, encoding: 'hex' } as const;
    const other = { keys, algorithm, encoding: options.encoding ?? 'base64' };
    const prefix = options.prefix ?? `${algorithm}=`;
    const lead = timestamp?.signed.replace('{body}', '');
    const toEvent = eventMaker({ extra: options.headers, isEventHeader: isCustomHeader, barred: options.header });

    function matches(signature: string, body: Buffer, signedLead?: string): boolean {
      const isHex = options.encoding ? options.encoding === 'hex' : signature.length === HEX_LENGTHS[algorithm];
      return isSigned(isHex ? hex : other, [isHex ? signature.toLowerCase() : signature], body, signedLead);
    }

    return {
      retriesForMs: 0,
      verify(request, now) {
        const header = headerOf(request, options.header);
        if (!header) return unsigned(options.header);
        const hasPrefix = header.startsWith(prefix);
        if (options.prefix && !hasPrefix) return forged(say('forged.prefix', { header: options.header, prefix }));
        const signature = hasPrefix ? header.slice(prefix.length) : header;
        if (!timestamp) return matches(signature, request.body) ? toEvent(request) : MISMATCH;

        const time = headerOf(request, timestamp.header) ?? '';
        const signedAt = signedTime(time);
        if (signedAt === undefined) return forged(say('forged.noTime', { header: timestamp.header }));
        if (!matches(signature, request.body, lead?.replace('{timestamp}', time))) return MISMATCH;
        return refuseAge(now - signedAt, timestamp.tolerance) ?? toEvent(request);
      },
    };
  },
});
