/** The search over all flows, and one key's story. */
export const STORY = {
  'story.title': 'Find an order',
  'story.lead': 'In every flow. An exact key shows all that happened to it.',
  'story.hint': 'Order, email or invoice number',
  'story.ofKey': ({ key }: { key: string }) => `What happened to ${key}`,
  'story.matches': 'Jobs that mention it',
  'story.otherMatches': 'Other jobs that mention it',
  'story.noOther': 'None.',
  'story.inEveryFlow': 'This key in every flow',
  'story.onlyNewest': ({ flow }: { flow: string }) => `Only the newest jobs in ${flow} are shown. See them all`,
  'story.difference': ({ flow, kind }: { flow: string; kind: string }) => `${flow}, when last reconciled: ${kind}`,
};
