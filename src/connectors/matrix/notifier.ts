import { z } from 'zod';
import { JSON_HEADERS } from '../../core/body.ts';
import { RefloatError } from '../../core/errors.ts';
import { isRecord, stringifyJson } from '../../core/json.ts';
import { clip } from '../../core/key.ts';
import { role } from '../../core/ports/connector.ts';
import type { Notifier } from '../../core/ports/notifier.ts';
import { httpUrl, secret } from '../../core/schema.ts';
import { accepted, authorization, below } from '../../io/service-api.ts';

/** An event may take 65,536 bytes, and JSON spends up to six on a character. */
const MOST_CHARACTERS = 10_000;
const ROOM_HINT = 'Write the room\'s id in quotes, such as "!abc:example.org". An alias (#name) does not work here.';

const options = z.strictObject({
  /** The homeserver. */
  url: httpUrl,
  room: z.string({ error: ROOM_HINT }).regex(/^!\S+$/, ROOM_HINT),
  token: secret,
});

export const notifier = role({
  options,
  create({ url, room, token }, { http, clock }): Notifier {
    const headers = { ...JSON_HEADERS, ...authorization({ token }) };
    const api = (path: string) => below(url, `_matrix/client/v3/${path}`);

    return {
      async send(alert, call) {
        // The server posts one transaction id once. m.notice would be muted by the default push rules.
        const address = api(`rooms/${encodeURIComponent(room)}/send/m.room.message/${alert.id}`);
        const text = clip(`${alert.title}\n${alert.message}`, MOST_CHARACTERS);
        // Empty mentions keep an "@room" in quoted text from calling everybody.
        const body = stringifyJson({ msgtype: 'm.text', body: text, 'm.mentions': {} });
        const receipt = accepted(
          await http.request({ url: address, method: 'PUT', headers, body }, call),
          clock,
        ).json();
        if (!isRecord(receipt) || !receipt.event_id) {
          throw new RefloatError('unreadable_reply', 'The reply is not from a Matrix homeserver.');
        }
      },
      async checkConnection(call) {
        const reply = accepted(await http.request({ url: api('joined_rooms'), headers }, call), clock).json();
        if (isRecord(reply) && Array.isArray(reply.joined_rooms) && reply.joined_rooms.includes(room)) return;
        throw new RefloatError('not_in_room', `The token's user has not joined ${room}.`, {
          hint: 'Invite that user, and accept the invitation.',
        });
      },
    };
  },
});
