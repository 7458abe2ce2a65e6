/** Fetching the record that a webhook names, and what senders do to a webhook that keeps failing. */
export const SENDERS = {
  'fetch.foreignAddress': ({ base }: { base: string }) =>
    `The notification names no address below ${base}, so nothing was fetched.`,
  'fetch.noRecord': ({ address }: { address: string }) => `The reply of ${address} holds no record. Check \`items\`.`,
  'sender.slackDisables': 'Slack turns events off when nearly all deliveries have failed for an hour.',
  'sender.stripeDisables': 'Stripe may disable an endpoint that has failed for days, after warning by email.',
  'sender.svixDisables': 'Svix disables an endpoint after 5 days of failures.',
  'sender.typeformDisables': 'Typeform disables a webhook at its first 404, as when the source is renamed.',
  'sender.xeroDisables': 'Xero disables a webhook that has failed for 24 hours.',
};
