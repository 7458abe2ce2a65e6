import { number } from '../grammar.ts';

export const OVERVIEW = {
  'overview.addFlow': 'Add a flow',
  'overview.cannotTellRightNow': 'Cannot tell right now',
  'overview.findableFrom': ({ names }: { names: string }) =>
    `Some events from ${names} may not have arrived. They can be recovered.`,
  'overview.finishRecovering': ({ flow }: { flow: string }) => `Finish recovering ${flow}`,
  'overview.flows': 'Flows',
  'overview.foundByDryRun': ({ time }: { time: string }) =>
    `Found by a dry run, ${time}. Reconcile again so that they can be replayed.`,
  'overview.foundByReconciling': ({ time }: { time: string }) => `Found by reconciling, ${time}. They can be replayed.`,
  'overview.goToRecovery': 'Go to the recovery',
  'overview.goneFrom': ({ names }: { names: string }) =>
    `Refloat could not take events from ${names} for a time, and they cannot be asked for again.`,
  'overview.isAnythingWrong': 'Is anything wrong?',
  'overview.keepsUpToDate': 'This page keeps itself up to date.',
  'overview.lastReconciled': ({ time }: { time: string }) => `Last reconciled ${time}.`,
  'overview.lossesLead': 'The times when Refloat could not take events, and what became of them.',
  'overview.mayBeGone': 'Some events may be gone',
  'overview.nextStepIsBelow': 'Its next step is below.',
  'overview.noFindings': 'The doctor has no findings.',
  'overview.noSignOfLoss': 'No sign of a loss',
  'overview.noSources': 'No source sends events here',
  'overview.notForGood': 'Not for good',
  'overview.notYetConfirmed': 'Not yet confirmed by reconciling.',
  'overview.nothing': 'Nothing',
  'overview.nothingIsWrong': 'Nothing is wrong',
  'overview.nothingProtected': 'Nothing is protected until there is one.',
  'overview.openFlow': 'Open the flow',
  'overview.ownJobsAreSafe': 'A job that your own code adds is on disk before the call returns.',
  'overview.recordsMissing': ({ n }: { n: number }) =>
    n === 1 ? '1 record was missing' : `${number(n)} records were missing`,
  'overview.recoverFlow': ({ flow }: { flow: string }) => `Recover ${flow}`,
  'overview.safeOnDisk': ({ n }: { n: number }) =>
    n === 1 ? '1 unfinished job is safe on disk.' : `${number(n)} unfinished jobs are safe on disk.`,
  'overview.seeConflicts': 'See the conflicts',
  'overview.seeEachSource': 'See each source',
  'overview.seeGuard': 'See the guard',
  'overview.seeReconciliations': 'See reconciliations',
  'overview.seeRelays': 'See the relays',
  'overview.startWithFirst': 'Start with the first finding',
  'overview.thingsNeedAttention': ({ n }: { n: number }) =>
    n === 1 ? '1 thing needs attention' : `${number(n)} things need attention`,
  'overview.wasAnythingLost': 'Was anything lost?',
  'overview.whatDoIDoNow': 'What do I do now?',
  'overview.whatRecoveryDoes': 'Six guided steps find what is missing and send it once.',
};
