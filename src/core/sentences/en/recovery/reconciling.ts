import { plural } from '../../../units.ts';

/** Comparisons and their differences. Runs are stored, so a released code keeps its parameters. */
export const RECONCILING = {
  'window.all': 'all time',
  'window.upTo': ({ to }: { to: string }) => `up to ${to}`,
  'window.since': ({ from }: { from: string }) => `since ${from}`,
  'window.between': ({ from, to, details }: { from: string; to: string; details: string }) =>
    `${from} to ${to} (${details})`,
  'class.matched': 'matched',
  'class.missing': 'missing',
  'class.duplicated': 'duplicated',
  'class.mismatched': 'mismatched',
  'class.unexpected': 'unexpected',
  'class.inFlight': 'in flight',
  'class.filtered': 'filtered',
  'class.discarded': 'discarded',
  'class.undecided': 'undecided',
  'counts.matched': ({ count }: { count: number }) => plural(count, 'matched', 'matched'),
  'counts.missing': ({ count }: { count: number }) => plural(count, 'missing', 'missing'),
  'counts.duplicated': ({ count }: { count: number }) => plural(count, 'duplicated', 'duplicated'),
  'counts.mismatched': ({ count }: { count: number }) => plural(count, 'mismatched', 'mismatched'),
  'counts.unexpected': ({ count }: { count: number }) => plural(count, 'unexpected', 'unexpected'),
  'counts.inFlight': ({ count }: { count: number }) => plural(count, 'in flight', 'in flight'),
  'counts.filtered': ({ count }: { count: number }) => plural(count, 'filtered', 'filtered'),
  'counts.discarded': ({ count }: { count: number }) => plural(count, 'discarded', 'discarded'),
  'counts.all': ({ parts }: { parts: string[] }) => parts.join(', '),
  'counts.withUndecided': ({ counts, undecided }: { counts: string; undecided: number }) =>
    `${counts} (${undecided} over an empty field)`,
  'counts.sentence': ({ counts }: { counts: string }) => `${counts}.`,
  'end.source': 'source',
  'end.destination': 'destination',
  'difference.copies': ({ records }: { records: number }) => `${records} records at the destination.`,
  'difference.emptyField': ({ fields }: { fields: string }) => `The filter drops it, and ${fields} is absent or empty.`,
  'difference.neverArrived': 'It never reached Refloat.',
  'difference.resolved': ({ job }: { job: number }) => `Job ${job} was resolved, but the destination lacks it.`,
  'difference.resolvedAs': ({ job }: { job: number }) => `Resolved as dead letter ${job}.`,
  'difference.deadLetter': ({ job, reason }: { job: number; reason: string }) => `Dead letter ${job}: ${reason}`,
  'difference.notStored': ({ job }: { job: number }) =>
    `Job ${job} was answered as done, but the destination lacks it.`,
  'difference.unexpected': ({ records }: { records: number }) =>
    `${plural(records, 'record')} at the destination, and none at the source.`,
  'difference.field': ({ field, source, destination }: { field: string; source: string; destination: string }) =>
    `${field}: ${source} at the source, ${destination} at the destination`,
  'difference.fields': ({ fields }: { fields: string[] }) => fields.join('; '),
  'difference.notBuilt': ({ why }: { why: string }) => `It is at the destination, but could not be compared. ${why}`,
  'difference.onlyIn': ({ file }: { file: string }) => `Only in ${file}.`,
  'difference.copiesInFiles': ({
    source,
    inSource,
    destination,
    inDestination,
  }: {
    source: string;
    inSource: number;
    destination: string;
    inDestination: number;
  }) => `${plural(inSource, 'record')} in ${source}, ${inDestination} in ${destination}.`,
  'reconcile.theSource': 'the source',
  'reconcile.theDestination': 'the destination',
  'reconcile.unfinished': 'The run has not finished.',
  'reconcile.unverified': "Unverified: the destination cannot be read, so Refloat's own record stood in for it.",
  'reconcile.sourceUnlisted': 'The source cannot be listed, so events that never reached Refloat are not counted.',
  'reconcile.emptyDestination':
    'The destination showed no record at all. If it has some, its `list` or `find` is wrong.',
  'reconcile.overdue': ({ span, flow, period }: { span: string; flow: string; period: string }) =>
    `The last ${span} of ${flow} have not been reconciled, though that is due every ${period}.`,
  'reconcile.overdueAdvice': ({ flow }: { flow: string }) => `See why with: refloat reconcile ${flow}`,
  'reconcile.incomplete': ({ flow, problem }: { flow: string; problem: string }) =>
    `Reconciling ${flow} could not finish. ${problem}`,
  'reconcile.incompleteAdvice': 'It is tried again by itself. Check that both ends can be read.',
  'reconcile.differences': ({ flow, counts }: { flow: string; counts: string }) =>
    `The last reconciliation of ${flow} found ${counts}.`,
  'reconcile.differencesAdvice': ({ flow }: { flow: string }) =>
    `Correct or explain each: refloat reconcile ${flow} --last`,
  'reconcile.never': ({ flow }: { flow: string }) =>
    `${flow} is never reconciled, so nobody would notice an event that did not arrive.`,
  'reconcile.needsList': ({ source }: { source: string }) => `\`list\` to ${source}`,
  'reconcile.needsRead': ({ destination }: { destination: string }) => `\`list\` or \`find\` to ${destination}`,
  'reconcile.add': ({ needs }: { needs: string[] }) => `Add ${needs.join(', and ')}.`,
  'reconcile.setEvery': 'Set `reconcile: {every: 1d}`.',
  'reconcile.unreadable': ({ flow }: { flow: string }) => `Neither end of ${flow} can be read.`,
  'reconcile.unreadableHint': 'Add `list` to its source, and `list` or `find` to its destination.',
  'reconcile.notListable': ({ flow, setting, why }: { flow: string; setting: string; why: string }) =>
    `flows.${flow}.${setting}: ${why}`,
  'reconcile.hashDiffers': 'A listed record would not have the same hash as its webhook.',
  'reconcile.headerNotListed': ({ path }: { path: string }) => `This reads ${path}, which listed records do not have.`,
  'reconcile.findFailed': ({ key, problem }: { key: string; problem: string }) =>
    `Looking up ${key} failed: ${problem}`,
  'reconcile.lookupDown': ({ lookup }: { lookup: string }) =>
    `The look-up "${lookup}" is down, and its fallback proves nothing.`,
  'reconcile.noKey': ({ key }: { key: string }) => `It has no key: ${key} is missing or unusable.`,
  'reconcile.itsKey': 'its key',
  'reconcile.badRecord': ({ place, problem }: { place: number; problem: string }) =>
    `Record ${place} of the source: ${problem}`,
  'reconcile.badRecordHint': "A listed record must have the shape of its webhook's body.",
  'reconcile.silentSource': 'The source lists nothing, though Refloat accepted its events in this window.',
  'reconcile.silentSourceHint': "Check the source's `list`: its address, its credentials and how it takes the times.",
  'reconcile.pastHistory': ({ end, span }: { end: string; span: string }) => `The ${end} lists only the last ${span}.`,
  'reconcile.pastHistoryHint': ({ time }: { time: string }) => `Start the window after ${time}.`,
  'reconcile.noRecordKey': ({ place, key }: { place: number; key: string }) =>
    `Record ${place} of the destination has no key: ${key} is missing or unusable.`,
  'reconcile.noRecordKeyHint':
    "Check the destination's `key`, or narrow its `list` to the records that this flow makes.",
  'reconcile.unseenField': ({ field }: { field: string }) =>
    `No record at either end has the compared field "${field}".`,
  'reconcile.unseenFieldHint': 'Check its spelling.',
  'reconcile.notAnAmount': ({ field, key, end, value }: { field: string; key: string; end: string; value: string }) =>
    `${field} of ${key} at the ${end} is "${value}", not an amount.`,
  'reconcile.unknownRun': ({ id }: { id: string }) => `There is no reconciliation "${id}".`,
  'reconcile.nothingChosen': 'Say which differences: a kind, some keys, or both.',
  'reconcile.fileNoKey': ({ place, key }: { place: string; key: string }) =>
    `${place}: the key "${key}" is missing or empty.`,
  'reconcile.fileNoKeyHint': ({ columns }: { columns: string }) =>
    `Name the key with --key, as in --key order or --key order=order_id. This record has: ${columns}.`,
  'reconcile.fileNoField': ({ file, field }: { file: string; field: string }) => `${file} has no field "${field}".`,
  'reconcile.fileEmpty': ({ file }: { file: string }) => `${file} holds no records.`,
  'counts.undecided': ({ count }: { count: number }) => `${count} over an empty field`,
  'difference.gone': 'It was seen at the destination before, and is no longer there.',
  'difference.mappedField': ({ field, source, destination }: { field: string; source: string; destination: string }) =>
    `${field}: ${source} by the mapping, ${destination} at the destination`,
  'difference.sentField': ({
    field,
    source,
    sent,
    destination,
  }: {
    field: string;
    source: string;
    sent: string;
    destination: string;
  }) => `${field}: ${source} at the source, ${sent} sent, ${destination} at the destination`,
  'difference.needsExpect': ({ field, mapped }: { field: string; mapped: string }) =>
    `the transform makes it ${mapped}: if that is meant, say what ${field} should be in \`reconcile.expect\``,
  'reconcile.stillOpen': ({ flow, parts }: { flow: string; parts: string[] }) =>
    `Reconciling ${flow} found differences that are still open: ${parts.join(', ')}.`,
  'reconcile.stillOpenAdvice': ({ flow, needsAll }: { flow: string; needsAll: boolean }) =>
    `Correct or explain each. To see them as they are now: refloat reconcile ${flow}${needsAll ? ' --all' : ''}`,
  'reconcile.beingSent': ({ key }: { key: string }) =>
    `${key} is being sent at this moment, so nothing was explained. Reconcile again once it has ended.`,
  'difference.editedOntoAnother': ({ others, key }: { others: string[]; key: string }) =>
    `A person edited ${others.join(', ')} into ${key}, and the source has both. Correct the records by hand, then explain this.`,
  'difference.nowDropped': 'The filter would not take it today: if it was cancelled, discard the letter.',
  'reconcile.amountByLine': ({ place, field }: { place: string; field: string }) =>
    `${place}: the rows of this record differ in ${field}, so that is a line's amount. Compare a column with the record's total.`,
};
