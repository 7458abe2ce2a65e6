// Meta packs up to 1,000 updates into a request, in lists at three levels.
import { isRecord } from '../../core/json.ts';
import { oneForEach } from '../signed-sender.ts';

type Fields = Record<string, unknown>;

const VALUE = 'body.entry[0].changes[0].value';
/** The statuses of a message that was sent all have its id. */
export const EVENT_ID = `${VALUE}.messages ? ${VALUE}.messages[0].id : ${VALUE}.statuses[0].[id, status, recipient_participant_id]`;

/** Like `oneForEach`, for a record that may hold several of these lists. Each copy has only one of them. */
function oneOfAny(record: unknown, lists: string[], partsOf?: (item: unknown) => unknown[]): unknown[] {
  if (!isRecord(record)) return [record];
  const held = lists.filter((list) => Array.isArray(record[list]) && record[list].length > 0);
  if (held.length === 0) return [record];
  const rest = Object.fromEntries(Object.entries(record).filter(([name]) => !held.includes(name)));
  return held.flatMap((list) => oneForEach({ ...rest, [list]: record[list] }, list, partsOf));
}

/** So that `contacts[0]` is who wrote the message, and not whoever came first in the request. */
function withOwnContact(value: unknown): unknown {
  if (!isRecord(value) || !Array.isArray(value.contacts)) return value;
  const [event] = [value.messages, value.statuses].flat().filter(isRecord);
  const names = [event?.from, event?.from_user_id, event?.recipient_id, event?.recipient_user_id].filter(Boolean);
  const isOwn = (contact: Fields) => names.includes(contact.wa_id) || names.includes(contact.user_id);
  const own = value.contacts.filter(isRecord).filter(isOwn);
  return own.length > 0 ? { ...value, contacts: own } : value;
}

function partsOfChange(change: unknown): unknown[] {
  if (!isRecord(change) || !isRecord(change.value)) return [change];
  return oneOfAny(change.value, ['messages', 'statuses']).map((value) => ({ ...change, value: withOwnContact(value) }));
}

export function eventsIn(payload: unknown): unknown[] {
  return oneForEach(payload, 'entry', (entry) => oneOfAny(entry, ['changes', 'messaging'], partsOfChange));
}
