import type { Worded } from '../core/sentences/index.ts';
import { plural } from '../core/units.ts';
import type { Handed, Inbox } from '../trial/inbox.ts';
import { formatTime, plain, table } from './text.ts';

export function inboxText({ url, kept, events, refusals }: Worded<Inbox>): string {
  const eventRows = events.map(({ id, receivedAt, state, flow, key, excerpt }) => [
    String(id),
    formatTime(receivedAt),
    state,
    plain(excerpt ?? `${flow} ${key}`),
  ]);
  const refusalRows = refusals.map(({ count, lastAt, reason }) => [count, formatTime(lastAt), plain(reason)]);
  const parts = [
    events.length > 0 ? table(['id', 'received', 'state', 'event'], eventRows) : 'Nothing has arrived yet.',
    events.length === 0 && url !== null && `Have the sender post to ${url}`,
    kept.count > 0 && `${plural(kept.count, 'event is', 'events are')} kept for a flow.`,
    refusals.length > 0 && table(['refused', 'last', 'why'], refusalRows),
  ];
  return parts.filter(Boolean).join('\n\n');
}

export function handedText({ events, added, duplicate, conflict, filtered, superseded, dead }: Handed): string {
  const counts = [
    `${plural(added, 'job')} added`,
    duplicate > 0 && `${duplicate} already there`,
    conflict > 0 && `${conflict} with a known key and other content, kept as conflicts`,
    filtered > 0 && `${filtered} filtered`,
    superseded > 0 && `${superseded} older than what was there`,
    dead > 0 && `${dead} unreadable, kept as dead letters`,
  ];
  return `${plural(events, 'event')} handed over: ${counts.filter(Boolean).join(', ')}.`;
}
