import { plural } from '../../../units.ts';

/** Dead letters and their replay. */
export const REPLAY = {
  'letters.invalid': 'refused for their data, need a look',
  'letters.unreadable': 'could not be read, need a look',
  'letters.misconfigured': 'the set-up was wrong: mend it, then replay as they are',
  'letters.exhausted': 'destination failing, replay as they are',
  'letters.held': 'destination down, replay as they are',
  'letters.in-doubt': 'may have been delivered: check the destination',
  'letters.crashed': 'kept killing their worker, need a look',
  'letters.stuck': 'their handler would not stop: check the destination',
  'letters.missing': 'not at the destination, replay as they are',
  'letters.mismatched': 'differ at the destination, replay as they are',
  'letters.cancelled': 'cancelled by a person',
  'letters.notJson': ({ problem }: { problem: string }) => `The edited payload is not JSON: ${problem}`,
  'letters.notOpen': ({ job }: { job: number }) => `Job ${job} is not an open dead letter.`,
  'letters.countChanged': ({ count }: { count: number }) =>
    `That is now ${plural(count, 'dead letter')}, so nothing was done.`,
  'deed.discarding': 'Discarding',
  'deed.explaining': 'Explaining a difference',
  'deed.abandoning': 'Abandoning an incident',
  'deed.needsReason': ({ deed }: { deed: string }) => `${deed} needs a reason, for whoever asks later.`,
  'recovery.invalidCursor': 'That cursor is not the `next` of an earlier page.',
  'replay.busy': ({ flow }: { flow: string }) => `Another replay or recovery of ${flow} is running.`,
  'replay.busyHint': 'Wait for it, or stop it there. If its process died, try again in 15 seconds.',
  'replay.nothing': 'Nothing to replay.',
  'replay.letters': ({ total, outcomes }: { total: number; outcomes: string[] }) =>
    `${plural(total, 'letter')}: ${outcomes.join(', ')}.`,
  'replay.delivered': ({ count }: { count: number }) => `${count} delivered`,
  'replay.alreadyThere': ({ count }: { count: number }) => `${count} already there`,
  'replay.failed': ({ count }: { count: number }) => `${count} failed`,
  'replay.inDoubt': ({ count }: { count: number }) => `${count} left in doubt`,
  'replay.queued': ({ count }: { count: number }) => `${count} queued`,
  'replay.remaining': ({ count }: { count: number }) => `${count} not sent`,
  'replay.canaryChecked': ({ size }: { size: number }) => `The canary of ${size} was checked at the destination.`,
  'replay.canaryFailed': ({ dead, size, reason }: { dead: number; size: number; reason: string }) =>
    `${dead} of the canary of ${size} failed: ${reason}`,
  'replay.batchFailed': ({ dead, size, reason }: { dead: number; size: number; reason: string }) =>
    `${dead} of the batch of ${size} failed: ${reason}`,
  'replay.mendThat': 'Mend that, then run this again.',
  'replay.needsLook': ({ keys }: { keys: string[] }) =>
    `The canary was sent, but the destination cannot be read to check it: ${keys.join(', ')}.`,
  'replay.needsLookAdvice': ({ remaining }: { remaining: number }) =>
    `Look for them there. If they arrived, run this again to send the other ${remaining}.`,
  'replay.canaryUnchecked': 'The canary could not be checked.',
  'replay.canaryAbsent': ({ absent, size }: { absent: number; size: number }) =>
    `The destination answered that all was well, but lacks ${absent} of the canary of ${size}.`,
  'replay.canaryAbsentAdvice': 'Find out why it does not store them. They are dead letters again.',
  'replay.canaryDoubled': ({ keys }: { keys: string[] }) =>
    `The destination now holds ${plural(keys.length, 'key')} of the canary more than once: ${keys.join(', ')}.`,
  'replay.canaryDoubledAdvice': 'Check that its `idempotency` is true before sending more.',
  'replay.canaryUnchanged': ({ keys }: { keys: string[] }) =>
    `The destination answered that all was well, but still holds other values for ${keys.join(', ')}.`,
  'replay.notStored': 'It was answered as done, but the destination lacks it.',
  'replay.doubtsUnchecked': 'Letters in doubt could not be checked.',
  'replay.onceReadable': 'Run this again once the destination can be read.',
  'replay.emptyDestination': ({ answered }: { answered: number }) =>
    `The destination lists nothing, though it answered ${plural(answered, 'job')} as done.`,
  'replay.emptyDestinationAdvice':
    'If it does have them, mend its `list`. If it has really lost them, run this again with --accept-duplicates.',
  'replay.newKeyForOne': 'A new key is for one conflict, filtered event or unreadable letter.',
  'replay.newKeyForOneHint': 'Choose it by its id.',
  'replay.interrupted': 'It was interrupted.',
  'replay.interruptedAdvice': 'Run it again to carry on.',
  'replay.onlyOpen': 'Only open dead letters, filtered events and conflicts can be replayed.',
  'replay.payloadGone': 'Its payload is no longer kept.',
  'replay.keyTaken': ({ key, job }: { key: string; job: number }) =>
    `The key ${key} belongs to job ${job}. Replay it under a new key.`,
  'replay.held': ({ flow, holds }: { flow: string; holds: string[] }) => `${flow} is paused (${holds.join(', ')}).`,
  'replay.waitForGuard': 'Wait until the guard lets it go.',
  'replay.resumeFirst': ({ flow }: { flow: string }) => `Lift that first: refloat resume ${flow}`,
  'replay.noWorker': ({ flow }: { flow: string }) => `No running process delivers ${flow}.`,
  'replay.noWorkerAdvice': 'Start one, and try again.',
  'replay.destinationFailing': ({ reason }: { reason: string }) => `The destination is failing: ${reason}`,
  'replay.sendingFailed': ({ reason, due }: { reason: string; due: string }) =>
    `Sending failed: ${reason}. The next is due at ${due}.`,
  'replay.failingAdvice': 'Mend that, then run this again. What was queued is retried meanwhile.',
  'replay.notDue': ({ due }: { due: string }) => `Some jobs may not run yet. The next is due at ${due}.`,
  'replay.notDueAdvice': 'Run this again then.',
  'replay.stalled': ({ job }: { job: number }) => `Job ${job} is queued, but nothing takes it.`,
  'replay.behindHeldFlow': ({ flow }: { flow: string }) =>
    `It waits for ${flow}, which writes the same keys and is held. Recover or resume that, then run this again.`,
  'replay.stalledAdvice': 'A dead letter may be blocking their `order` group. See: refloat doctor',
  'replay.discarded': ({ count }: { count: number }) => `${count} discarded meanwhile`,
  'replay.filtered': ({ count }: { count: number }) => `${count} filtered out`,
  'replay.mendOrGoOn': 'Mend that, then run this again. It tries other letters first.',
  'replay.canaryDiffersAdvice': ({ flow }: { flow: string }) =>
    `If you have changed the config, reload the server. Otherwise find out whether the transform or the destination changes them. To see the values: refloat reconcile ${flow}`,
  'letters.keyInDoubt': ({ key }: { key: string }) =>
    `This edit changes the key, and the letter may have been delivered as ${key}. Nothing was changed.`,
  'letters.keyInDoubtHint': 'Replay or resolve it as it is first.',
  'letters.keyTaken': ({ key, job }: { key: string; job: number }) =>
    `This edit gives it the key ${key}, which belongs to job ${job}. Nothing was changed.`,
  'letters.keyTakenHint': 'If that job is the same record, discard this letter.',
  'recovery.configDiffers': ({ flow }: { flow: string }) =>
    `A running Refloat makes the keys of ${flow} in another way than this config does, so nothing was done.`,
  'recovery.configDiffersHint': 'Reload or restart every server with the new config, then run this again.',
  'letters.unmet': 'the job that they run after did not go: mend that, then replay',
};
