import { formatDuration, plural } from '../core/units.ts';
import type { JobView } from '../index.ts';
import { bold, dim, formatTime, plain, table } from './text.ts';

const SHOWN_TRIES = 5;
const LONGEST_PAYLOAD = 20_000;

/** Outside text on one line of a table. */
export function cell(text: string | null | undefined, length = 80): string {
  const line = plain(text ?? '').replace(/\s+/g, ' ');
  return line.length > length ? `${line.slice(0, length - 1)}…` : line;
}

function payloadText(job: JobView, body: string | null): string {
  if (body === null) return dim(job.kept === 'erased' ? 'Erased.' : 'No longer kept.');
  const rest = body.length > LONGEST_PAYLOAD ? dim('\n… --json gives the whole of it.') : '';
  return plain(body.slice(0, LONGEST_PAYLOAD)) + rest;
}

export function jobText(job: JobView): string {
  const facts = [
    ['key', cell(job.key, 400) || dim('none')],
    [
      'state',
      [job.state, job.letter && `dead letter ${job.letter}`, job.doubt && 'in doubt'].filter(Boolean).join(', '),
    ],
    ['reason', cell(job.reason, 1000)],
    ['received', formatTime(job.receivedAt)],
    ['seen', job.seen ? `${formatTime(job.seen.at)} at the destination, ${plural(job.seen.records, 'record')}` : ''],
    ['due', job.nextAt === null ? '' : formatTime(job.nextAt)],
  ].filter(([, value]) => value);
  const spans = (all: Record<string, number> = {}) =>
    Object.entries(all).map(([label, ms]) => `${label} ${formatDuration(ms)}`);
  const tries = job.tries.map((each) => [
    each.number,
    formatTime(each.at),
    formatDuration(each.ms),
    each.outcome + (each.fallbacks ? ` (fallback: ${each.fallbacks.join(', ')})` : ''),
    cell([each.reason ?? each.reply, ...spans(each.spans)].filter(Boolean).join('; '), 140),
  ]);
  const section = (title: string, lines: string[]) => (lines.length > 0 ? `${bold(title)}\n${lines.join('\n')}` : '');
  return [
    section(
      `Job ${job.id} of ${job.flow}`,
      facts.map(([name = '', value]) => `${dim(name.padEnd(9))}${value}`),
    ),
    tries.length > 0 ? table(['try', 'at', 'took', 'outcome', 'detail'], tries) : '',
    section(
      'Steps',
      job.steps.map(({ name, result }) => `${cell(name)}: ${result === null ? 'started, not finished' : 'finished'}`),
    ),
    section(
      'History',
      job.actions.map(
        ({ at, who, action, note }) =>
          `${formatTime(at)}  ${cell(who)}: ${action}${note ? ` (${cell(note, 200)})` : ''}`,
      ),
    ),
    section(
      'Headers',
      Object.entries(job.headers).map(([name, value]) => cell(`${name}: ${value}`, 200)),
    ),
    section(job.bodyEncoding === 'base64' ? 'Payload (base64)' : 'Payload', [payloadText(job, job.body)]),
    ...job.tries
      .slice(-SHOWN_TRIES)
      .flatMap(({ number, sent, reply }) => [
        section(`Sent by try ${number}`, sent === undefined ? [] : [plain(sent)]),
        section(`Reply to try ${number}`, reply === undefined ? [] : [plain(reply)]),
      ]),
    section('Edited payload', job.editedBody === null ? [] : [payloadText(job, job.editedBody)]),
  ]
    .filter(Boolean)
    .join('\n\n');
}
