import { number, plural } from '../grammar.ts';

export const RECONCILE = {
  'reconcile.acceptDifferences': ({ n }: { n: number }) => `Accept ${plural(n, 'difference')}`,
  'reconcile.allExplained': 'All explained',
  'reconcile.askExplain': 'Accept as it is?',
  'reconcile.bothEndsAgree': 'Both ends agree',
  'reconcile.claimsNothing': 'The comparison could not be completed, so it claims nothing',
  'reconcile.compareNow': 'Compare now',
  'reconcile.comparisonOf': ({ flow }: { flow: string }) => `Comparison of ${flow}`,
  'reconcile.destination': 'Destination',
  'reconcile.destinationUnread': "The destination cannot be read, so Refloat's own record stood in for it.",
  'reconcile.differenceCount': ({ n }: { n: number }) => plural(n, 'difference'),
  'reconcile.differences': 'Differences',
  'reconcile.emptyDestination': 'The destination showed no record at all',
  'reconcile.everything': 'Everything',
  'reconcile.explain': 'Explain',
  'reconcile.explainAll': ({ n }: { n: number }) => `Explain all ${number(n)}`,
  'reconcile.explained': 'Explained',
  'reconcile.explainedBy': ({ name, reason }: { name: string; reason: string }) => `Explained by ${name}: ${reason}`,
  'reconcile.explainedCount': ({ n }: { n: number }) => `${number(n)} explained`,
  'reconcile.explainedOnes': 'Explained',
  'reconcile.filed': ({ n }: { n: number }) =>
    n === 1 ? '1 was filed as a dead letter' : `${number(n)} were filed as dead letters`,
  'reconcile.howToList': 'To find events that never arrived, tell Refloat how to list the source:',
  'reconcile.incomplete': 'Incomplete',
  'reconcile.lead': 'Compare what the source has with what the destination has.',
  'reconcile.lettersAreDiscarded': ({ n }: { n: number }): string =>
    n === 1
      ? 'Its dead letter is discarded, so it will not be sent.'
      : 'Their dead letters are discarded, so they will not be sent.',
  'reconcile.matchedCount': ({ n }: { n: number }) => `${number(n)} matched`,
  'reconcile.neverReconciled': 'Never reconciled',
  'reconcile.none': 'None',
  'reconcile.oneEndRead': 'Only one end was read',
  'reconcile.pastComparisons': 'Past comparisons',
  'reconcile.perhapsMisread': 'If it has some, Refloat is reading it wrongly.',
  'reconcile.records': 'Records',
  'reconcile.recordsRead': 'Records read',
  'reconcile.scheduled': 'Scheduled',
  'reconcile.source': 'Source',
  'reconcile.sourceUnlisted': "The source cannot be listed, so Refloat's own record stood in for it.",
  'reconcile.sumOf': ({ field }: { field: string }) => `Sum of ${field}`,
  'reconcile.whatExplainingDoes':
    'An explained difference no longer keeps an incident open. Your name and reason go into the report.',
  'reconcile.whyReconcile':
    'An event that never arrived leaves no error behind. Comparing the two ends is the only way to find it.',
  'reconcile.writesNothing':
    'Nothing is written to the destination. What is missing becomes a dead letter, for you to replay.',
  'reconcile.onlyByMapping': ({ field }: { field: string }) =>
    `${field} was checked against the flow's own mapping, not against the source.`,
};
