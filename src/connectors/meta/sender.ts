import { z } from 'zod';
import { senderOptions } from '../../core/event-headers.ts';
import { role } from '../../core/ports/connector.ts';
import type { Incoming, Verification } from '../../core/ports/sender.ts';
import { secret } from '../../core/schema.ts';
import { say } from '../../core/sentences/index.ts';
import { forged, isSameSecret } from '../../core/signature.ts';
import { DAY, HOUR } from '../../core/units.ts';
import { echo, signedSender } from '../signed-sender.ts';
import { EVENT_ID, eventsIn } from './events.ts';

const WRONG_TOKEN = forged(say('forged.verifyToken'));

function answerSubscription({ method, query }: Incoming, verifyToken: string): Verification | undefined {
  const parameters = new URLSearchParams(query);
  const challenge = parameters.get('hub.challenge');
  if (method !== 'GET' || parameters.get('hub.mode') !== 'subscribe' || challenge === null) return undefined;
  return isSameSecret(parameters.get('hub.verify_token') ?? '', verifyToken) ? echo(challenge) : WRONG_TOKEN;
}

const metaSender = (retriesForMs: number) =>
  role({
    options: z.strictObject({ ...senderOptions, verifyToken: secret }),
    create: (options) =>
      signedSender(options, {
        signing: { header: 'X-Hub-Signature-256', encoding: 'hex', label: 'sha256=' },
        beforeSignature: (request) => answerSubscription(request, options.verifyToken),
        eventsIn,
        eventId: EVENT_ID,
        keysByContent: true,
        retriesForMs,
      }),
  });

/** Pages, Messenger and Instagram. */
export const sender = metaSender(36 * HOUR);
export const whatsAppSender = metaSender(7 * DAY);
