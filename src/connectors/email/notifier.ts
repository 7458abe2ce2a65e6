import { Socket } from 'node:net';
import { type Transporter, createTransport } from 'nodemailer';
import { z } from 'zod';
import { role } from '../../core/ports/connector.ts';
import type { Notifier } from '../../core/ports/notifier.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { count, oneOrMany, secret } from '../../core/schema.ts';

const IMPLICIT_TLS_PORT = 465;
const address = z.string().regex(/^[^\r\n]*[^\s@]@[^\s@]+$/, 'Write an address, such as ops@example.com.');

const options = z
  .strictObject({
    host: z.string().min(1),
    port: count(1, 65_535).default(587),
    user: z.string().optional(),
    password: secret.optional(),
    /** By default: `implicit` on port 465, `starttls` with a password, and otherwise `optional`. */
    tls: z.enum(['implicit', 'starttls', 'optional', 'none']).optional(),
    from: address,
    to: oneOrMany(address),
  })
  .refine(({ user, password }) => (user === undefined) === (password === undefined), 'Set both user and password.');

export const notifier = role({
  options,
  create({ host, port, user, password, from, to, ...given }): Notifier {
    const tls = given.tls ?? (port === IMPLICIT_TLS_PORT ? 'implicit' : password ? 'starttls' : 'optional');

    async function connected(call: Call, work: (mailer: Transporter) => Promise<unknown>): Promise<void> {
      // Our own socket, so that a call that is given up leaves nothing still sending.
      const socket = new Socket({ signal: call.signal }).on('error', () => {});
      const security = { secure: tls === 'implicit', requireTLS: tls === 'starttls', ignoreTLS: tls === 'none' };
      await work(createTransport({ host, port, socket, ...security, ...(user && { auth: { user, pass: password } }) }));
    }

    return {
      send: (alert, call) =>
        connected(call, (mailer) =>
          mailer.sendMail({
            from,
            to,
            subject: alert.title,
            text: alert.message,
            // Many mail stores keep one copy of an id, which is all that SMTP offers against a repeat.
            messageId: `<${alert.id}@refloat.invalid>`,
            priority: alert.level === 'critical' ? 'high' : 'normal',
            headers: { 'Auto-Submitted': 'auto-generated' },
          }),
        ),
      checkConnection: (call) => connected(call, (mailer) => mailer.verify()),
    };
  },
});
