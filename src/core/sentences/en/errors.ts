import { formatSize } from '../../units.ts';

/** Why a request was refused, where a reader of the console can meet it. */
export const ERRORS = {
  'error.tokenNeeded': 'A valid token is needed.',
  'error.wrongToken': 'That token is not valid.',
  'error.spentLink': 'That link is used or expired.',
  'error.token.hint':
    'The admin token is REFLOAT_ADMIN_TOKEN, in the environment or in the .env file beside the config.',
  'error.tooManyGuesses': 'Too many wrong tokens have been tried.',
  'error.tooManyGuesses.hint': 'Wait a minute.',
  'error.readOnly': ({ name }: { name: string }) => `The token of ${name} is read-only.`,
  'error.crossSite': 'This request did not come from the console.',
  'error.crossSite.hint': 'Programs send the header "Authorization: Bearer TOKEN".',

  'error.notFound': 'There is nothing at this address.',
  'error.notFound.hint': 'See /api/openapi.json.',
  'error.unknownFlow': ({ name }: { name: string }) => `There is no flow "${name}".`,
  'error.unknownJob': ({ id }: { id: number }) => `There is no job ${id}.`,
  'error.unknownJob.hint': 'Ids are shown by `refloat jobs list FLOW`.',
  'error.unknownAudit': ({ name }: { name: string }) => `There is no audit "${name}".`,
  'error.unknownAudit.hint': 'Add it under `audits` in the config.',
  'error.didYouMean': ({ name }: { name: string }) => `Did you mean "${name}"?`,
  'error.chooseFrom': ({ names }: { names: string[] }) => `Choose from: ${names.join(', ')}.`,
  'error.noneDefined': 'None is defined.',
  'error.noGuard': 'No guard is set up.',
  'error.noGuard.hint': 'Add a `guard` section to the config.',
  'error.noConfig': 'This Refloat serves no config file.',
  'error.noConfig.hint': 'In code, use checkSetup.',

  'error.alreadyReconciling': ({ who, flow }: { who: string; flow: string }) =>
    `${who} is already reconciling ${flow}.`,
  'error.alreadyReplaying': ({ who, flow }: { who: string; flow: string }) => `${who} is already replaying ${flow}.`,
  'error.alreadyRecovering': ({ who, flow }: { who: string; flow: string }) => `${who} is already recovering ${flow}.`,
  'error.stoppedBy': ({ who }: { who: string }) => `${who} stopped it.`,
  'error.stopping': 'Refloat is stopping.',
  'error.stopped.hint': 'Start it again to carry on.',

  'error.uploadTooLarge': ({ bytes }: { bytes: number }) => `The upload is larger than ${formatSize(bytes)}.`,
  'error.concealedSent': ({ mark }: { mark: string }) => `${mark} stands for a credential, and would be sent as it is.`,
  'error.concealedSent.hint': 'Remove it, or write the real value.',
  'error.nothingToErase': ({ shortest }: { shortest: number }) =>
    `Say what to erase: a key, or a text of ${shortest} characters or more.`,
  'error.ambiguousKey': ({ flows }: { flows: string[] }) =>
    `These keys are in ${flows.join(' and ')}, where they may be different customers'. Nothing was erased.`,
  'error.ambiguousKey.hint': 'Name one flow at a time, with --flow.',
  'error.storeInMemory': 'A store in memory cannot be backed up or restored.',
  'error.storeFailed': ({ reason }: { reason: string }) => `The store failed: ${reason}`,
  'error.invalidCommit': ({ given }: { given: string }) => `"${given}" is not a commit id.`,
  'error.invalidCommit.hint': 'Give one such as 9a6959a.',

  'error.time.forms':
    'Write 2027-01-02T22:00Z, a local time such as "2027-01-02 22:00", a day, or how long ago, such as 36h.',
  'error.time.unreadable': ({ text }: { text: string }) => `"${text}" cannot be read as a time.`,
  'error.time.noUnit': ({ text }: { text: string }) => `"${text}" has no unit.`,
  'error.time.impossible': ({ text }: { text: string }) => `"${text}" is not a date and time that exists.`,
  'error.time.dayOrMonth': ({ text }: { text: string }) =>
    `"${text}" does not say which is the day and which the month.`,
  'error.time.noZone': ({ text }: { text: string }) => `"${text}" has no time zone.`,
  'error.time.noZone.hint': 'Add Z or an offset such as +01:00, or set the timezone.',
  'error.time.skipped': ({ text, zone }: { text: string; zone: string }) =>
    `"${text}" does not exist in ${zone}: the clocks skip it.`,
  'error.time.skipped.hint': 'Choose another time, or add an offset.',
  'error.time.twice': ({ text, zone }: { text: string; zone: string }) =>
    `"${text}" happens twice in ${zone}, as the clocks go back.`,
  'error.time.twice.hint': ({ first, second }: { first: string; second: string }) =>
    `Add ${first} for the first, or ${second} for the second.`,
  'error.window.future': ({ from }: { from: string }) => `The window starts at ${from}, in the future.`,
  'error.window.backwards': ({ from, to }: { from: string; to: string }) =>
    `The window starts at ${from}, after its end, ${to}.`,
  'error.window.hint': 'Check the two times and their time zone.',

  'error.lookupFailed': ({ name, reason }: { name: string; reason: string }) =>
    `The look-up "${name}" failed: ${reason}`,
  'error.lookupNotLoaded': ({ name }: { name: string }) => `The look-up "${name}" is not loaded yet`,
  'error.lookupNotLoadedBecause': ({ name, reason }: { name: string; reason: string }) =>
    `The look-up "${name}" is not loaded yet: ${reason}`,
};
