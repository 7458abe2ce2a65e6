import { number, plural } from '../grammar.ts';

export const LETTERS = {
  'letters.acceptDuplicates':
    'Send those in doubt too. I accept that the destination may then have some of them twice.',
  'letters.afterCanary': 'This carries on from the canary. Go ahead only if you saw it at the destination.',
  'letters.allThatMatch': 'All that match:',
  'letters.alreadyThere': 'Already there',
  'letters.askDiscard': 'Discard for good?',
  'letters.askReplay': 'Send again?',
  'letters.askResolve': 'Mark as done?',
  'letters.byCause': 'By cause',
  'letters.canary': 'Canary',
  'letters.canaryIsChecked': ({ n }: { n: number }) =>
    n === 1
      ? '1 goes first, and is checked at the destination.'
      : `${number(n)} go first, and are checked at the destination.`,
  'letters.canaryNeedsLook': ({ n }: { n: number }) =>
    n === 1
      ? '1 goes first. Then it stops for you to look at the destination.'
      : `${number(n)} go first. Then it stops for you to look at the destination.`,
  'letters.checking': 'Checking…',
  'letters.discard': 'Discard',
  'letters.discardJobs': ({ n }: { n: number }) => `Discard ${plural(n, 'job')}`,
  'letters.heldFromReplay': 'Nothing can be replayed until that hold is lifted.',
  'letters.keyIsTaken': 'Its own key belongs to another job.',
  'letters.lead': 'Jobs that need a person. Each keeps its whole payload.',
  'letters.lookedUpFirst': ({ n }: { n: number }) =>
    n === 1
      ? '1 is looked up first, so that it is not done twice.'
      : `${number(n)} are looked up first, so that none is done twice.`,
  'letters.needsYou': 'It stopped, and needs you',
  'letters.newKey': 'New key',
  'letters.noDeadLetters': 'No dead letters',
  'letters.notConfirmed': 'Not confirmed',
  'letters.oneByOne': 'One by one',
  'letters.records': ({ n }: { n: number }) => plural(n, 'record'),
  'letters.replay': 'Replay',
  'letters.replayAll': ({ n }: { n: number }) => `Replay all ${number(n)}`,
  'letters.replayJobs': ({ n }: { n: number }) => `Replay ${plural(n, 'job')}`,
  'letters.replayOf': ({ n }: { n: number }) => `Replay of ${plural(n, 'job')}`,
  'letters.resolve': 'Resolve',
  'letters.resolveJobs': ({ n }: { n: number }) => `Resolve ${plural(n, 'job')}`,
  'letters.restInBatches': 'The rest follow in batches, and a failure stops them.',
  'letters.seenAtDestination': 'Seen at the destination',
  'letters.showEveryCause': 'Show every cause',
  'letters.stop': 'Stop',
  'letters.toGo': 'To go',
  'letters.triedLast': ({ n }: { n: number }) =>
    n === 1
      ? '1 failed for its data, and is tried once at the end.'
      : `${number(n)} failed for their data, and are tried once at the end.`,
  'letters.uncheckable': ({ n }: { n: number }) =>
    n === 1 ? '1 is in doubt, and cannot be checked' : `${number(n)} are in doubt, and cannot be checked`,
  'letters.whatALetterIs':
    'A job that runs out of attempts, or whose data is refused, waits here with its payload until you replay or discard it.',
  'letters.whatDiscardingDoes': 'A discarded job is never sent. It stays on record, with your name and reason.',
  'letters.whatResolvingDoes':
    'Resolve what the destination already has, or what you did by hand. It then counts as done.',
  'letters.didStepHappen': ({ step }: { step: string }) => `Did the step "${step}" happen?`,
  'letters.stepUnknown': 'I do not know',
  'letters.stepHappened': 'Yes: carry on after it',
  'letters.stepDidNot': 'No: run it again',
};
