import { plural } from '../../../units.ts';

/** The six steps of a recovery. Incidents are stored, so a released code keeps its parameters. */
export const INCIDENTS = {
  'step.hold': 'Hold delivery',
  'step.window': 'Fix the window',
  'step.idempotency': 'Confirm idempotency',
  'step.reconcile': 'Reconcile',
  'step.replay': 'Replay by canary',
  'step.count': 'Count at both ends',
  'idempotency.key': 'The destination honours Idempotency-Key.',
  'idempotency.upsert': 'Writing twice leaves the same result.',
  'idempotency.find': 'Each key in doubt is looked up before it is sent again.',
  'idempotency.none': 'A repeat may do harm: the destination has `idempotency: none`.',
  'idempotency.fix': ({ destination }: { destination: string }) =>
    `Give destinations.${destination} a \`find\` and set \`idempotency: find\`, or set \`key\` or \`upsert\` if that is true of it.`,
  'incident.unknown': ({ id }: { id: string }) => `There is no incident "${id}".`,
  'incident.noneOpen': ({ flow }: { flow: string }) => `${flow} has no open incident.`,
  'incident.needsOwner': 'A recovery needs an owner: one person, by name.',
  'incident.needsOwnerHint': 'Add --owner "Your Name", or set `owner` in the config.',
  'incident.needsWindow': ({ flow }: { flow: string }) =>
    `No failure or downtime of ${flow} is on record to start the window from.`,
  'incident.needsWindowHint': 'Say when the trouble began, as in --from 36h.',
  'incident.opened': 'Opened.',
  'incident.closed': 'Closed, and delivery resumed.',
  'incident.abandoned': ({ reason }: { reason: string }) => `Abandoned: ${reason}`,
  'incident.stopped': ({ step, reason }: { step: number; reason: string }) => `Stopped at step ${step}: ${reason}`,
  'incident.held': 'Delivery is held. Events are still received and stored.',
  'incident.onceReadable': 'Run this again once both ends can be read.',
  'incident.filed': ({ count }: { count: number }) => `Filed ${plural(count, 'dead letter')}.`,
  'incident.replayed': ({ replay }: { replay: string }) => `Replayed ${replay}`,
  'incident.sentBacklog': ({ count }: { count: number }) => `Then sent a backlog of ${plural(count, 'job')}.`,
  'incident.onceFinished': 'Run this again once they have finished.',
  'incident.checkedByHand': ({ checked }: { checked: string }) => `Checked the destination by hand: ${checked}`,
  'incident.totals': ({ field, source, destination }: { field: string; source: string; destination: string }) =>
    `${field}: ${source} at the source, ${destination} at the destination.`,
  'incident.unverified': 'Unverified: closed on a count by hand.',
  'incident.sendsFiled': ({ count }: { count: number }) => `The next run sends ${plural(count, 'newly filed letter')}.`,
  'incident.settleLetters': ({ count, flow }: { count: number; flow: string }) =>
    `Edit, resolve or discard the ${plural(count, 'open dead letter')} (refloat dead groups ${flow}).`,
  'incident.settleDifferences': ({ flow }: { flow: string }) =>
    `Correct each difference, or accept it: refloat reconcile ${flow} --explain KEY --reason "why".`,
  'incident.thenAgain': 'Then run this again.',
  'incident.inDoubt': ({ count }: { count: number }) =>
    `${plural(count, 'letter')} may have been delivered before, and the destination cannot be read.`,
  'incident.inDoubtAdvice': ({ flow }: { flow: string }) =>
    `Resolve those that are there, then run this again with --accept-duplicates. See them with: refloat dead groups ${flow}`,
  'incident.disagree': ({ counts }: { counts: string }) => `The ends do not agree yet: ${counts}.`,
  'incident.ownRecord': ({ counts }: { counts: string }) =>
    `By Refloat's own record: ${counts}. The destination cannot be read, so that proves nothing.`,
  'incident.ownRecordAdvice': 'Count there yourself, then run this again with --checked "what you counted".',
  'incident.forgotten': ({ owner, flow, span }: { owner: string; flow: string; span: string }) =>
    `${owner}'s incident has held ${flow} for ${span}.`,
  'incident.forgottenAdvice': ({ flow }: { flow: string }) => `Carry on with: refloat recover ${flow}`,
  'sign.at': ({ time, sign }: { time: string; sign: string }) => `${time}  ${sign}`,
  'sign.backup': 'The backup that was restored was taken.',
  'sign.failures': ({ count }: { count: number }) => `${plural(count, 'attempt')} failed.`,
  'sign.oldestLetter': ({ count }: { count: number }) => `The oldest of ${plural(count, 'open dead letter')} arrived.`,
  'sign.oldestWaiting': ({ count }: { count: number }) => `The oldest of ${plural(count, 'waiting job')} arrived.`,
  'sign.differences': ({ count }: { count: number }) => `Reconciling from here found ${plural(count, 'difference')}.`,
  'incident.mappedTotals': ({ field, source, destination }: { field: string; source: string; destination: string }) =>
    `${field}: ${source} by the mapping, ${destination} at the destination. The source has no such field, so this is checked against the mapping only.`,
  'incident.untold': ({ count }: { count: number }) =>
    `${plural(count, 'letter')} may have been delivered before, and reading the destination does not tell.`,
  'note.found': 'Found at the destination.',
  'note.riskAccepted': 'Accepted the risk of a duplicate.',
  'note.recovering': ({ owner }: { owner: string }) => `${owner} is recovering it.`,
  'note.restored': 'The store was restored.',
  'note.restoredTo': ({ time }: { time: string }) => `The store was restored to ${time}.`,
  'note.keysChanging':
    'Its key or mode has changed. It goes on once every process has the new config, and its jobs have their new keys.',
  'note.keysStranded': ({ count }: { count: number }) =>
    `${count} of its unfinished jobs have no key under the new \`key\`. Correct that, or resume to send them under their old keys.`,
  'incident.closedButHeld': ({ holds }: { holds: string[] }) =>
    `Closed. Delivery is still held by: ${holds.join(', ')}.`,
  'incident.notHeld': 'Delivery was not held, because this recovery cannot get past step 3.',
  'incident.openUnheld': ({ owner, flow, span }: { owner: string; flow: string; span: string }) =>
    `${owner}'s incident on ${flow} has been open for ${span}.`,
  'incident.newOwner': ({ owner, before }: { owner: string; before: string }) => `${owner} took over from ${before}.`,
  'incident.endedMeanwhile': ({ who, text }: { who: string; text: string }) =>
    `${who} has ended this incident meanwhile, so nothing was done. ${text}`,
  'incident.openedMeanwhile': ({ who, flow }: { who: string; flow: string }) =>
    `${who} has opened an incident on ${flow} meanwhile, so nothing was done.`,
  'incident.flowLeft': ({ flow }: { flow: string }) =>
    `${flow} is no longer in the config. End its incident with: refloat recover ${flow} --abandon "why"`,
  'letters.editedMeanwhile': ({ who }: { who: string }) =>
    `${who} has edited this letter meanwhile, so yours was not saved. Open it again to see their version.`,
  'letters.emptySelector': ({ name }: { name: string }) =>
    `\`${name}\` is empty, so nothing was chosen. Leave it out to choose every letter.`,
  'reconcile.explainedAlready': ({ who, key, reason }: { who: string; key: string; reason: string }) =>
    `${who} has already explained ${key}, so yours was not saved: ${reason}`,
};
