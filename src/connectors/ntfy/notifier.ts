import { z } from 'zod';
import { JSON_HEADERS } from '../../core/body.ts';
import { RefloatError } from '../../core/errors.ts';
import { isRecord, stringifyJson } from '../../core/json.ts';
import { clip } from '../../core/key.ts';
import { role } from '../../core/ports/connector.ts';
import type { Alert, Notifier } from '../../core/ports/notifier.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { httpUrl, secret } from '../../core/schema.ts';
import { accepted, authorization, below } from '../../io/service-api.ts';

const TOPIC = /^[-_A-Za-z0-9]{1,64}$/;
/** From 4096 bytes on, ntfy turns a message into an attachment. Counted as JSON, since the request has a limit too. */
const MOST_MESSAGE_BYTES = 4000;
const LOOKS = {
  critical: { priority: 5, tag: 'rotating_light' },
  warning: { priority: 4, tag: 'warning' },
  resolved: { priority: 3, tag: 'white_check_mark' },
};

const options = z.strictObject({
  /** The topic's address, or the server's if `topic` is set. */
  url: httpUrl,
  topic: z.string().optional(),
  token: secret.optional(),
  user: z.string().optional(),
  password: secret.optional(),
});

function locate({ url, topic }: z.output<typeof options>): { server: string; topic: string } {
  const server = new URL(url);
  const segments = server.pathname.split('/').filter(Boolean);
  const name = topic ?? segments.at(-1);
  if (name === undefined || !TOPIC.test(name)) {
    throw new RefloatError('invalid_topic', 'ntfy needs a topic of up to 64 letters, digits, "-" and "_".', {
      hint: 'End the address with it, as in https://ntfy.example/alerts.',
    });
  }
  if (segments.at(-1) === name) server.pathname = segments.slice(0, -1).join('/');
  return { server: server.href, topic: name };
}

function fitted(message: string): string {
  let text = clip(message, MOST_MESSAGE_BYTES);
  while (Buffer.byteLength(stringifyJson(text)) > MOST_MESSAGE_BYTES) text = clip(text, Math.floor(text.length * 0.9));
  return text;
}

export const notifier = role({
  options,
  create(given, { http, clock }): Notifier {
    const { server, topic } = locate(given);
    const login = authorization(given);

    /** ntfy keeps no record of repeats, so each message carries its id as a tag that can be searched for. */
    async function hasArrived(alert: Alert, call: Call): Promise<boolean> {
      const url = below(server, `${topic}/json`);
      url.searchParams.set('poll', '1');
      url.searchParams.set('tags', alert.id);
      const reply = await http.request({ url, headers: login }, call);
      // A token may be allowed to write only. The sequence id then makes clients replace the first copy.
      if (reply.status === 401 || reply.status === 403) return false;
      return accepted(reply, clock).text().includes(`"${alert.id}"`);
    }

    return {
      async send(alert, call, isRetry) {
        if (isRetry && (await hasArrived(alert, call))) return;
        const { priority, tag } = LOOKS[alert.level];
        const body = stringifyJson({
          topic,
          title: clip(alert.title, 250),
          message: fitted(alert.message || alert.title),
          priority,
          tags: [tag, alert.id],
          sequence_id: alert.id,
        });
        const reply = await http.request(
          { url: below(server, ''), headers: { ...JSON_HEADERS, ...login }, body },
          call,
        );
        const receipt = accepted(reply, clock).json();
        if (!isRecord(receipt) || !receipt.id)
          throw new RefloatError('unreadable_reply', 'The reply is not from ntfy.');
      },
      async checkConnection(call) {
        accepted(await http.request({ url: below(server, 'v1/account'), headers: login }, call), clock).json();
      },
    };
  },
});
