// One stored job: what became of it, beside what the config would make of it today.
import { bodyText } from '../../core/body.ts';
import { digestOf } from '../../core/key.ts';
import type { Event } from '../../engine/intake/entries.ts';
import type { Preview } from '../../engine/preview.ts';
import type { PastJob, PastTry } from '../../store/ops/past-jobs.ts';
import { readableBody } from '../shown-request.ts';
import type { Tested, Tester } from '../tester.ts';
import { fieldChanges, withoutPlaces } from './differences.ts';
import type { Change, FieldChange } from './types.ts';

export interface Rules {
  tester: Tester;
  redact: (text: string) => string;
  ignored: readonly string[];
  /** A try from before this may have sent something other than the payload without saying so. */
  recordedSince: number;
  isRerouted: boolean;
  /** The `split` is not the one that made the stored items. */
  isResplit: boolean;
}

export interface Comparison {
  tested: Tested;
  changes: Change[];
  fields: FieldChange[];
  /** Its body could not be compared. */
  isUncompared: boolean;
}

export interface Stored extends PastJob {
  event: Event;
  isEdited: boolean;
}

async function entriesOf({ tester }: Rules, { event, key, hasOwnKey, isWanted }: Stored) {
  const own = { ...event, isWanted, key: hasOwnKey || tester.flow.key === undefined ? key : undefined };
  const entries = await tester.entriesOf(own);
  // The store does not say whether a job came as a request or as a value, and each has a hash of its own.
  return tester.flow.key === 'hash' && entries[0]?.key !== key ? tester.entriesOf({ ...own, isValue: true }) : entries;
}

/** The try whose body stands for the job, unless a person has edited it since or it was not recorded. */
function sendOf({ lastTry, isEdited, isQueued, status }: Stored, { recordedSince }: Rules): PastTry | undefined {
  if (!lastTry || (isEdited && (isQueued || status !== 'replayed'))) return undefined;
  return lastTry.sent === undefined && lastTry.at < recordedSince ? undefined : lastTry;
}

function bodyChanges({ event }: Stored, { sent, sentDigest }: PastTry, preview: Preview, rules: Rules): FieldChange[] {
  if (sent === undefined && preview.body === event.body) return [];
  // Only the start of a long body is kept, so it is known that it differs and not where.
  if (sentDigest !== undefined)
    return sentDigest === digestOf(preview.body) ? [] : [{ field: '', before: null, after: null }];
  if (sent === bodyText(preview.body)) return [];
  const before = sent ?? rules.redact(readableBody(event.body, event.scope.headers));
  const isIgnored = (field: string) => rules.ignored.some((name) => `${field}.`.startsWith(`${name}.`));
  const changes = fieldChanges(before, rules.redact(readableBody(preview.body, preview.headers)));
  return changes.filter(({ field }) => !isIgnored(withoutPlaces(field)));
}

function changeOfFate(job: Stored, { preview, error }: Tested): Change | undefined {
  const wasFiltered = job.status === 'filtered';
  const isLetter = !job.isQueued && (job.status === 'pending' || job.status === 'discarded');
  const wasUnreadable = isLetter && job.cause === 'unreadable';
  if (error !== undefined) return wasUnreadable || (isLetter && job.cause === 'invalid') ? undefined : 'fails';
  if (!preview) return wasFiltered ? undefined : 'filtered';
  if (wasFiltered) return 'passes';
  return wasUnreadable ? 'mended' : undefined;
}

export async function compareJob(job: Stored, rules: Rules): Promise<Comparison> {
  const entries = await entriesOf(rules, job);
  const [entry] = entries;
  if (!entry) throw new Error('An event always becomes an entry.');
  const tested = await rules.tester.test(entry, job.id);
  const comparison: Comparison = { tested, changes: [], fields: [], isUncompared: false };
  const { changes } = comparison;
  if (job.event.isItem ? rules.isResplit : entry.headers !== job.event.headers) {
    changes.push('split');
    return comparison;
  }
  const fate = changeOfFate(job, tested);
  if (fate) changes.push(fate);
  if (fate || !tested.preview) return comparison;

  if (entry.key !== job.key) changes.push('rekeyed');
  if (rules.isRerouted) changes.push('rerouted');
  const send = sendOf(job, rules);
  comparison.isUncompared = !send;
  comparison.fields = send ? bodyChanges(job, send, tested.preview, rules) : [];
  if (comparison.fields.length > 0) changes.unshift('differs');
  return comparison;
}
