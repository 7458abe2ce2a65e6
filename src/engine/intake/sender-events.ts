// What a sender's own rules make of an authentic request: its events, and the key of each.
import { hashOfValue } from '../../core/content-hash.ts';
import { compileExpression } from '../../core/expression.ts';
import type { EventScope } from '../../core/payload.ts';
import type { Sender } from '../../core/ports/sender.ts';
import type { Flow } from '../model.ts';
import { type Event, eventOfValue } from './entries.ts';

/** The key of a flow that names none. */
export function eventKeyOf({ eventId, keysByContent }: Sender): Flow['key'] {
  if (eventId === undefined) return keysByContent ? 'hash' : undefined;
  const id = compileExpression(eventId);
  if (!keysByContent) return id;
  const idOrContent = async (scope: unknown) => (await id(scope)) ?? hashOfValue(scope as EventScope);
  return Object.assign(idOrContent, { text: id.text, paths: id.paths });
}

/** A request with one event is kept as it came. So is one that cannot be read, which its flows then say. */
export function eventsOf(request: Event, eventsIn: NonNullable<Sender['eventsIn']>): Event[] {
  let payload: unknown;
  try {
    payload = request.scope.body;
  } catch {
    return [request];
  }
  const events = eventsIn(payload);
  return events.length > 1
    ? events.map((event) => eventOfValue(event, request.origin, request.scope.headers))
    : [request];
}
