import { formatDuration, plural } from '../../units.ts';

/** Why a job failed, waits or was closed. These are stored, so a released code keeps its parameters. */
export const REASONS = {
  'reason.gaveUp': ({ attempts, reason }: { attempts: number; reason: string }) =>
    `Gave up after ${plural(attempts, 'attempt')}: ${reason}`,
  'reason.inDoubt': ({ reason }: { reason: string }) => `In doubt: ${reason}`,
  'reason.keptCrashing': ({ times }: { times: number }) => `Its worker died ${times} times while running it.`,
  'reason.findsFailed': ({ ms, reason }: { ms: number; reason: string }) =>
    `In doubt, and look-ups failed for ${formatDuration(ms)}: ${reason}`,
  'reason.findFailed': ({ reason }: { reason: string }) => `The look-up failed: ${reason}`,
  'reason.redirected': ({ status, to }: { status: number; to: string }) => `HTTP ${status}: redirected to ${to}`,
  'reason.noOutcome': 'The connector gave no outcome.',
  'reason.stillGoing': 'An earlier run ignored its abort signal and is still going.',
  'reason.miscounted': 'The batch was answered without one outcome for each job.',
  'reason.notFinished': ({ ms }: { ms: number }) => `Accepted, but not finished within ${formatDuration(ms)}`,
  'reason.ignoredAbort': ({ reason }: { reason: string }) => `${reason}, and it ignored its abort signal.`,
  'reason.reportedFailure': ({ said }: { said: string }) => `The destination reported a failure: ${said}`,
  'reason.askedForRetry': ({ said }: { said: string }) => `The destination asked for a retry: ${said}`,
  'reason.returnedLate': 'It returned after being aborted.',
  'reason.batchFailed': ({ reason }: { reason: string }) => `Its batch failed: ${reason}`,
  'reason.timedOut': ({ ms }: { ms: number }) => `Timed out after ${formatDuration(ms)}`,
  'reason.cannotSend': ({ said }: { said: string }) => `The request cannot be sent: ${said}`,
  'reason.noConnection': ({ host, reason }: { host: string; reason: string }) => `No connection to ${host}: ${reason}`,
  'reason.noAnswer': ({ host, reason }: { host: string; reason: string }) => `No answer from ${host}: ${reason}`,
  'reason.workerSilent': 'Its worker stopped answering while it held the job.',
  'reason.held': ({ ms, reason }: { ms: number; reason: string }) => `Held for ${formatDuration(ms)}: ${reason}`,
  'reason.replayedAs': ({ ids }: { ids: string }) => `Replayed as job ${ids}.`,
  'reason.cancelled': 'Cancelled.',
  'reason.superseded': ({ job }: { job: number }) => `Superseded by job ${job}.`,
  'reason.conflict': ({ job }: { job: number }) => `Its key belongs to job ${job}, whose content differs.`,
  'reason.payloadGone': 'Its payload is no longer kept.',
  'reason.missing': 'Reconciling found it at the source, and not at the destination.',
  'reason.mismatched': 'Reconciling found that the destination holds other values.',
  'reason.listedAfterRestore': 'It was listed after a restore, and may have been delivered since the backup.',

  'reason.putBack': 'Its replay was stopped before it was sent.',
  'reason.otherRecords': ({ key }: { key: string }) => `The answer holds only records whose ${key} is not this key.`,
  'reason.otherRecordsHint':
    "Check that the destination's `find` filters by {key}, and that its `key` names the right field.",
  'reason.cutStep': ({ step }: { step: string }) =>
    `In doubt: the step "${step}" was cut off, and may have taken effect. Check it, then replay with --step-done "${step}" or --step-again "${step}".`,
  'reason.refusedStep': ({ step, reason }: { step: string; reason: string }) =>
    `In doubt: the step "${step}" was cut off, and is now refused under the same key (${reason}). Check it, then replay with --step-done "${step}" or --step-again "${step}".`,
  'reason.unknownStep': ({ step }: { step: string }) =>
    `In doubt: the step "${step}" may have run at a time that Refloat has no record of. Check it, then replay with --step-done "${step}" or --step-again "${step}".`,
  'uncertain.harmful': 'In doubt, and a repeat may do harm.',
  'uncertain.unrecorded': 'In doubt: it may have been delivered at a time that Refloat has no record of.',
  'uncertain.expired': 'In doubt, and its Idempotency-Key has expired.',
  'uncertain.otherTerms': "In doubt: it was sent before the destination's address or `idempotency` was changed.",
  'uncertain.unclear': "In doubt: the destination has a record that may be this job's or another's.",
  'uncertain.steps':
    'In doubt: its record was found, but its steps may be unfinished. Check them, then replay with --step-done or --step-again. To carry on by itself, a flow needs `idempotency: upsert` with `find` on the step.',
  'uncertain.step': 'In doubt: one of its steps may have taken effect.',
  'uncertain.refused': 'In doubt, and refused again under the same Idempotency-Key.',
  'uncertain.copies': 'The destination has several records for this key, so none can be corrected.',
  'link.underWay': ({ flow, key }: { flow: string; key: string }) =>
    `It waits for ${key} in ${flow}, which is not done yet.`,
  'link.dead': ({ flow, key }: { flow: string; key: string }) =>
    `It waits for ${key} in ${flow}, which is a dead letter. Replay that, and this one follows.`,
  'link.absent': ({ flow, key }: { flow: string; key: string }) =>
    `It waits for ${key} in ${flow}, which has not arrived.`,
  'link.discarded': ({ flow, key }: { flow: string; key: string }) =>
    `It runs after ${key} in ${flow}, which was discarded.`,
  'link.filtered': ({ flow, key }: { flow: string; key: string }) =>
    `It runs after ${key} in ${flow}, which was filtered out.`,
  'link.neverCame': ({ flow, key }: { flow: string; key: string }) =>
    `It runs after ${key} in ${flow}, which never came.`,
  'link.noKey': ({ flow }: { flow: string }) => `It runs after ${flow}, and the event has no key for that flow.`,
  'link.noResult': ({ flow, key }: { flow: string; key: string }) =>
    `It needs the result of ${key} in ${flow}, which left none with the fields that it reads, and that destination has no \`find\`.`,
  'link.notFound': ({ flow, key }: { flow: string; key: string }) =>
    `It needs the record of ${key} in ${flow}, which is not at that destination.`,
  'link.recoverFirst': ({ flow }: { flow: string }) => `Mend that with: refloat recover ${flow}. Then run this again.`,
  'link.earlierStopped': ({ flow, reason }: { flow: string; reason: string }) =>
    `${flow} comes first in this chain, and has stopped. ${reason}`,
  'link.earlierReplayed': ({ flow, replay }: { flow: string; replay: string }) => `First, ${flow}: ${replay}`,
  'link.otherShape': ({ flow, key }: { flow: string; key: string }) =>
    `The record of ${key} in ${flow} has none of the fields that the transform reads. Correct the transform, or give that destination a \`result\`.`,
};
