import { z } from 'zod';
import { httpUrl, oneOrMany, positiveDuration, rate, size } from '../core/schema.ts';
import { authOptions, headerSecret, requestHeaderName } from '../io/http-auth.ts';
import { protocolAt } from './protocols.ts';
import { DEFAULT_LIMITS } from './space.ts';

const SMALLEST_BYTES = 64 * 1024;
const DEFAULT_MERGE_BYTES = 2 * 1024 * 1024;

function isBaseAddress(address: string): boolean {
  if (!URL.canParse(address)) return true;
  const { pathname, search } = new URL(address);
  return search === '' && !protocolAt(pathname.replace(/\/+$/, ''));
}

export const relayOptions = z.strictObject({
  /** The back end. What follows `/relay/NAME` in a request is added to it. */
  to: httpUrl.refine(isBaseAddress, {
    error: "Write the back end's address without the write path or a query.",
    params: { hint: 'Senders add those: /relay/NAME/api/v1/write goes to /api/v1/write under this address.' },
  }),
  /** For the back end. */
  auth: authOptions.optional(),
  /** For the back end, where the sender set none of that name. */
  headers: z.record(requestHeaderName, headerSecret).default({}),
  /** What senders must present. Any of a list is accepted. */
  token: oneOrMany(headerSecret).optional(),
  /** False asks for the token on loopback too. That is the default where `publicUrl` says that a proxy is in front. */
  trustLoopback: z.boolean().optional(),
  maxSize: size
    .refine((bytes) => bytes >= SMALLEST_BYTES, 'This must be at least 64KB.')
    .prefault(DEFAULT_LIMITS.maxSize),
  /** Room on the store's disk that the relay leaves to flows. */
  keepFree: size.prefault(DEFAULT_LIMITS.keepFree),
  /** Dead letters give way first, except with `keep-all`. */
  whenFull: z.enum(['refuse', 'drop-oldest', 'keep-all']).default('refuse'),
  maxBody: size.prefault('32MB'),
  /** The longest outage that must fit. */
  outage: positiveDuration.optional(),
  /** Joins waiting remote writes into requests of up to this size. False sends each as it came. */
  merge: z.union([z.literal(false), size], { error: 'Write a size, such as 256KB, or false.' }).optional(),
  rateLimit: rate.optional(),
  timeout: positiveDuration.prefault('60s'),
  owner: z.string().min(1).optional(),
});

export type RelayOptions = z.input<typeof relayOptions>;

export type Relay = z.output<typeof relayOptions> & {
  name: string;
  /** The name of its flow, and of that flow's destination. */
  flow: string;
};

/** A `rateLimit` is there to spare the back end, which the same number of far larger requests would not. */
export function mergeOf({ merge, rateLimit }: z.output<typeof relayOptions>): number | false {
  return merge ?? (rateLimit ? false : DEFAULT_MERGE_BYTES);
}
