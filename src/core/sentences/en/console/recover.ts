import { number } from '../grammar.ts';

export const RECOVER = {
  'recover.abandon': 'Abandon',
  'recover.abandoned': 'Abandoned',
  'recover.allAccountedFor': 'Every difference is gone or explained, and the incident’s hold is lifted.',
  'recover.askAbandon': 'Abandon this recovery?',
  'recover.carryOn': 'Carry on',
  'recover.count': 'The count',
  'recover.downloadRunbook': 'Download the runbook',
  'recover.enableHook': "Turn the sender's webhook on again.",
  'recover.heldUntilEnded': 'Delivery is held until it is closed or abandoned.',
  'recover.incidents': 'Incidents',
  'recover.interrupted': 'It was interrupted. It carries on from where it was.',
  'recover.lead': 'After an outage: find what is missing, send it once, and prove it by counting.',
  'recover.noTroubleOnRecord': 'No trouble is on record for this flow. Choose the period that you doubt.',
  'recover.notSafeFromRepeats': 'This destination is not safe from repeats',
  'recover.openReport': 'Open the report',
  'recover.owner': 'Who answers for it',
  'recover.ownerHint': 'A person, not a department. The name goes into the report.',
  'recover.recovered': 'Recovered',
  'recover.recoveryOf': ({ flow }: { flow: string }) => `Recovery of ${flow}`,
  'recover.replaysLetters': ({ n }: { n: number }) =>
    n === 1
      ? 'It replays up to 1 dead letter, and whatever reconciling finds missing.'
      : `It replays up to ${number(n)} dead letters, and whatever reconciling finds missing.`,
  'recover.replaysMissing': 'It replays whatever reconciling finds missing.',
  'recover.sixSteps': 'The six steps',
  'recover.startRecovery': 'Start the recovery',
  'recover.stopsAtStepThree': 'The recovery will stop at step 3, and say how to fix that.',
  'recover.toOrNow': 'To (now, if empty)',
  'recover.whatAbandoningDoes': 'The incident’s hold is lifted, and what is still missing stays missing.',
  'recover.whatYouCounted': 'What you counted at the destination',
  'recover.when': 'When did it go wrong?',
  'recover.working': 'Working…',
};
