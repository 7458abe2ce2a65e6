import { formatDuration, formatSize, plural } from '../../units.ts';

const batches = (count: number) => plural(count, 'batch', 'batches');

/** A relay's findings, and why a batch failed. The reasons are stored, so a released code keeps its parameters. */
export const RELAY = {
  'relay.reason.blocked': ({ status }: { status: number }) => `HTTP ${status}: Loki's operator has blocked ingestion.`,
  'relay.reason.webPage': ({ status }: { status: number }) =>
    `HTTP ${status}: a web page answered in place of the back end.`,
  'relay.reason.someRejected': ({ rejected, said }: { rejected: number; said: string }) =>
    `Stored in part, with ${rejected} rejected: ${said}`,
  'relay.reason.inPart': ({ reason }: { reason: string }) =>
    `Stored in part: the back end kept whatever was valid. ${reason}`,
  'relay.reason.joinedInPart': ({ count, reason }: { count: number; reason: string }) =>
    `Stored in part: the back end kept whatever was valid in the ${batches(count)} that went together. ${reason}`,
  'relay.reason.tooLarge': ({ reason }: { reason: string }) => `Larger than the back end takes. ${reason}`,
  'relay.reason.takesOthers': ({ reason }: { reason: string }) =>
    `The back end takes other batches, but not this one. ${reason}`,
  'relay.reason.mayBeRepeat': ({ reason }: { reason: string }) =>
    `Refused on a second try, so the first may have stored it. ${reason}`,

  'relay.noWritePath': 'It answers, but has none of the write paths.',
  'relay.noWritePath.hint': 'If its paths have a prefix, put that in `to`.',

  'relay.holds': ({ usedBytes, maxBytes, letterBytes }: { usedBytes: number; maxBytes: number; letterBytes: number }) =>
    `It holds ${formatSize(usedBytes)} of ${formatSize(maxBytes)}${letterBytes > 0 ? `, with ${formatSize(letterBytes)} of dead letters` : ''}.`,
  'relay.diskIsShort': ({ roomBytes }: { roomBytes: number }) =>
    `The disk has room for only ${formatSize(roomBytes)} more.`,
  'relay.stillFits': ({ ms }: { ms: number }) => `Another ${formatDuration(ms)} fits at the current rate.`,
  'relay.makeRoom': 'Bring the back end back, raise `maxSize`, or free some of the disk.',
  'relay.closeLetters': ({ flow }: { flow: string }) =>
    `Replay or discard its dead letters: refloat dead groups ${flow}`,
  'relay.full': ({ requests, withinMs }: { requests: number; withinMs: number }) =>
    `It was full, and pushed back ${plural(requests, 'request')} in the last ${formatDuration(withinMs)}.`,
  'relay.full.advice': 'Senders keep that data only as long as their own buffers last.',
  'relay.dropping': ({ count, bytes }: { count: number; bytes: number }) =>
    `It has dropped ${batches(count)} (${formatSize(bytes)}) to make room.`,
  'relay.dropping.letters': ({ count }: { count: number }) =>
    `The back end had refused ${count} of them, in whole or in part.`,
  'relay.dropping.advice': 'That data is gone. Raise `maxSize` so that the next outage fits, and acknowledge this.',
  'relay.dropping.mendSender': ({ flow }: { flow: string }) =>
    `What was refused is gone. Mend its sender, and acknowledge this. The reasons: refloat dead groups ${flow}`,
  'relay.held': ({ ms, reason }: { ms: number; reason: string }) =>
    `The back end has taken nothing for ${formatDuration(ms)} (${reason}).`,
  'relay.held.advice':
    'Check the link, the back end, and `to` and `auth`. The backlog is sent by itself once the back end answers.',
  'relay.behind': ({ ageMs, arrive, leave }: { ageMs: number; arrive: number; leave: number }) =>
    `Its backlog is ${formatDuration(ageMs)} old and not shrinking: ${arrive} batches a second arrive, and ${leave} leave.`,
  'relay.behind.advice':
    'Requests go one at a time. Raise `rateLimit`, let it `merge`, have senders make larger batches, or give each a relay.',
  'relay.letters': ({ count }: { count: number }) => `The back end refused ${batches(count)}, in whole or in part.`,
  'relay.letters.advice': ({ flow }: { flow: string }) =>
    `See why, then replay or discard them: refloat dead groups ${flow}`,
  'relay.refusing': ({ withinMs, kinds }: { withinMs: number; kinds: string[] }) =>
    `It refused requests in the last ${formatDuration(withinMs)}: ${kinds.join(', ')}.`,
  'relay.refusing.forged': ({ count }: { count: number }) => `${count} without the token`,
  'relay.refusing.tooLarge': ({ count }: { count: number }) => `${count} too large`,
  'relay.refusing.unsupported': ({ count }: { count: number }) => `${count} in a form that the back end might drop`,
  'relay.refusing.unstored': ({ count }: { count: number }) => `${count} that the store could not take`,
  'relay.refusing.advice': "Most senders drop a batch that is answered 4xx. Their logs and Refloat's give the reason.",
  'relay.refusedForGood': ({ kinds }: { kinds: string[] }) => `It has refused requests for good: ${kinds.join(', ')}.`,
  'relay.refusedForGood.advice': 'Mend the sender, and acknowledge this.',
  'relay.removed': ({ count, bytes }: { count: number; bytes: number }) =>
    `It is no longer in the config, and ${batches(count)} (${formatSize(bytes)}) were never sent.`,
  'relay.removed.advice': ({ name }: { name: string }) =>
    `Put a relay named ${name} back until its backlog has gone out.`,

  'relay.diskTooSmall': ({ maxSize, capacity, keepFree }: { maxSize: number; capacity: number; keepFree: number }) =>
    `\`maxSize\` is ${formatSize(maxSize)}, but the disk can take ${formatSize(capacity)} with ${formatSize(keepFree)} kept free for flows.`,
  'relay.diskTooSmall.advice': 'Free some of the disk, move `store` to a larger one, or lower `maxSize`.',
  'relay.rateUnknown': ({ outageMs, bytesPerSecond }: { outageMs: number; bytesPerSecond: number }) =>
    `Its rate is not known. An outage of ${formatDuration(outageMs)} fits at up to ${formatSize(bytesPerSecond)} a second.`,
  'relay.rateUnknown.advice':
    'Check again once collectors have been sending for a few minutes: as the user that Refloat runs as, and on PostgreSQL with `--connect`.',
  'relay.tooSmall': (size: { bytesPerSecond: number; capacity: number; fitsMs: number; outageMs: number }) =>
    `At ${formatSize(size.bytesPerSecond)} a second, ${formatSize(size.capacity)} holds ${formatDuration(size.fitsMs)} of the stated ${formatDuration(size.outageMs)} outage.`,
  'relay.tooSmall.advice': ({ bytes }: { bytes: number }) =>
    `It needs more than ${formatSize(bytes)}, in \`maxSize\` and on the disk.`,
};
