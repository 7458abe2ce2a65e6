import { z } from 'zod';
import { HANDSHAKE, senderOptions } from '../../core/event-headers.ts';
import { role } from '../../core/ports/connector.ts';
import { duration } from '../../core/schema.ts';
import { say } from '../../core/sentences/index.ts';
import { MINUTE } from '../../core/units.ts';
import { echo, fieldsOf, signedSender } from '../signed-sender.ts';

/** Slack tests the certificate of a slash command's address, and does not sign that. */
const SSL_CHECK = /^(token=\w{1,64}&)?ssl_check=1(&token=\w{1,64})?$/;
const LONGEST_SSL_CHECK = 100;

export const sender = role({
  options: z.strictObject({ ...senderOptions, tolerance: duration.prefault('5m') }),
  create: (options) =>
    signedSender(options, {
      signing: {
        header: 'X-Slack-Signature',
        encoding: 'hex',
        label: 'v0=',
        time: { header: 'X-Slack-Request-Timestamp' },
        signed: ({ body }, time) => [{ lead: `v0:${time}:`, body }],
      },
      beforeSignature: ({ body }) =>
        body.length <= LONGEST_SSL_CHECK && SSL_CHECK.test(body.toString()) ? HANDSHAKE : undefined,
      afterSignature(event) {
        const { type, challenge } = fieldsOf(event);
        return type === 'url_verification' && typeof challenge === 'string' ? echo(challenge) : event;
      },
      // Slack takes any other answer to a command or a form as something to show.
      answer: { body: '' },
      eventId: 'body.event_id ? body.event_id : body.trigger_id',
      keysByContent: true,
      retriesForMs: 5 * MINUTE,
      disablesHook: say('sender.slackDisables'),
    }),
});
