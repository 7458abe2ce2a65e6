import { hostname } from 'node:os';
import { z } from 'zod';
import { address } from '../core/address.ts';
import { oneOrMany, parseOptions, positiveDuration, secret } from '../core/schema.ts';
import { MINUTE } from '../core/units.ts';
import { ups } from './ups.ts';

export const byConnector = z.record(z.string(), z.unknown());

export const schema = z
  .strictObject({
    /** A path, or an address such as Forgejo's raw file API. */
    policy: z.string().min(1).default('degradation_policy.yml'),
    policyToken: secret.optional(),
    state: z.string().min(1).default('refloat-guard.json'),
    metrics: byConnector
      .refine((given) => Object.keys(given).length === 1, 'Name one source: prometheus or kernel.')
      .default({ kernel: {} }),
    /** Where services may be stopped. There is no default: without this, nothing is. */
    services: byConnector.default({}),
    every: positiveDuration.refine((ms) => ms <= 5 * MINUTE, 'Rounds must be at most 5m apart.').prefault('15s'),
    /** The service that triggers the rounds instead of the guard's own timer. */
    drivenBy: z.string().min(1).optional(),
    /** The services that the guard itself runs in. A container's name is usually its host name. */
    self: oneOrMany(z.string()).default(() => ['refloat', 'refloat-guard', hostname()]),
    listen: address.optional(),
    /** For the route that triggers a round. */
    token: secret.min(16, 'Use at least 16 characters.').optional(),
    /** The UPS that gives the signal `battery`, as NUT names it. */
    ups: ups.optional(),
    /** A shell command for when the chain has run out past `last_step_thresholds`, such as a clean shutdown. */
    lastStep: z.string().trim().min(1).optional(),
    shellyPassword: secret.optional(),
  })
  .prefault({});

export type GuardOptions = z.input<typeof schema>;
export type Settings = z.output<typeof schema>;

export function parseSettings(options: unknown): Settings {
  return parseOptions(schema, options ?? undefined, ['guard']);
}
