import type { Worded } from '../core/sentences/index.ts';
import { HOUR, formatDuration, formatSize, plural } from '../core/units.ts';
import { RELAY_PREFIX } from '../engine/status.ts';
import type { RelayStatus } from '../relay/status.ts';
import { red, table, yellow } from './text.ts';

function outageText(ms: number | null): string {
  if (ms === null) return '-';
  return ms < 10 * HOUR ? formatDuration(ms) : `${Math.floor(ms / HOUR).toLocaleString('en')}h`;
}

function lossNotes(flow: string, { dropped, droppedBytes, refused }: Worded<RelayStatus>): string[] {
  const refusals = [
    refused.full > 0 && `${refused.full} while full (503)`,
    refused.forged > 0 && `${refused.forged} without the token (401)`,
    refused.tooLarge > 0 && `${refused.tooLarge} too large (413)`,
    refused.unsupported > 0 && `${refused.unsupported} unsupported (400, 415)`,
    refused.unstored > 0 && `${refused.unstored} not stored (503)`,
  ].filter(Boolean);
  return [
    dropped > 0
      ? red(`${flow} dropped ${plural(dropped, 'batch', 'batches')} (${formatSize(droppedBytes)}) to make room`)
      : '',
    refusals.length > 0 ? yellow(`${flow} refused ${refusals.join(', ')}`) : '',
  ];
}

export function relayText(relays: Record<string, Worded<RelayStatus>>): string {
  const all = Object.entries(relays);
  if (all.length === 0) return '';
  const rows = all.map(([name, relay]) => [
    name,
    relay.waiting + relay.running,
    relay.done,
    relay.dead,
    formatSize(relay.usedBytes) + (relay.maxBytes === null ? '' : ` of ${formatSize(relay.maxBytes)}`),
    `${formatSize(relay.bytesPerSecond)}/s`,
    ...[relay.oldestAgeMs, relay.drainsInMs].map((ms) => (ms === null ? '-' : formatDuration(ms))),
    outageText(relay.outageFitsMs),
  ]);
  const notes = all.flatMap(([name, relay]) => lossNotes(RELAY_PREFIX + name, relay));
  const head = ['relay', 'backlog', 'sent', 'dead', 'disk', 'in', 'oldest', 'drains in', 'outage that fits'];
  return [table(head, rows), notes.filter(Boolean).join('\n')].filter(Boolean).join('\n\n');
}
