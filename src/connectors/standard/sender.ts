import { type KeyObject, createHmac } from 'node:crypto';
import { z } from 'zod';
import { eventMaker, headerOf, senderOptions } from '../../core/event-headers.ts';
import { role } from '../../core/ports/connector.ts';
import type { Sender, Verification } from '../../core/ports/sender.ts';
import { duration } from '../../core/schema.ts';
import { say } from '../../core/sentences/index.ts';
import {
  MISMATCH,
  decodeStandardSecret,
  forged,
  isSigned,
  labelledItems,
  refuseAge,
  signedTime,
  unsigned,
} from '../../core/signature.ts';
import { HOUR, MINUTE } from '../../core/units.ts';

const STANDARD = { id: 'webhook-id', timestamp: 'webhook-timestamp', signature: 'webhook-signature' };
const SVIX = { id: 'svix-id', timestamp: 'svix-timestamp', signature: 'svix-signature' };

function answerChallenge(key: KeyObject, challenge: string): Verification {
  // A derived key, so that nobody can get a delivery signed by posing it as a challenge.
  const derived = createHmac('sha256', key).update('wev-v1').digest();
  const response = createHmac('sha256', derived).update(challenge, 'latin1').digest('base64');
  return { kind: 'handshake', headers: { 'webhook-challenge-response': `v1,${response}` } };
}

export const sender = role({
  options: z.strictObject({ ...senderOptions, tolerance: duration.prefault('5m') }),
  create(options): Sender {
    const scheme = { keys: options.secret.map(decodeStandardSecret), encoding: 'base64' } as const;
    const toEvent = eventMaker({ extra: options.headers, isEventHeader: (name) => name === SVIX.id });
    return {
      eventId: 'headers.webhook-id',
      // The specification leaves this to the sender; these are Svix's rules.
      retriesForMs: 27 * HOUR + 35 * MINUTE,
      disablesHook: say('sender.svixDisables'),
      verify(request, now) {
        const challenge = headerOf(request, 'webhook-challenge');
        if (challenge) return answerChallenge(scheme.keys[0] as KeyObject, challenge);

        const names =
          request.headers[STANDARD.signature] === undefined && request.headers[SVIX.signature] ? SVIX : STANDARD;
        const header = headerOf(request, names.signature);
        if (!header) return unsigned(names.signature);
        const id = headerOf(request, names.id);
        const timestamp = headerOf(request, names.timestamp);
        const signedAt = signedTime(timestamp);
        if (!id || signedAt === undefined)
          return forged(say('forged.noIdOrTime', { id: names.id, time: names.timestamp }));
        const signatures = labelledItems(header, ' ', 'v1,');
        if (signatures.length === 0) return forged(say('forged.notV1', { header: names.signature }));
        if (!isSigned(scheme, signatures, request.body, `${id}.${timestamp}.`)) return MISMATCH;
        const late = refuseAge(now - signedAt, options.tolerance);
        if (late) return late;

        const event = toEvent(request);
        // The id that was signed, whichever family it came in.
        event.headers[STANDARD.id] = id;
        return event;
      },
    };
  },
});
