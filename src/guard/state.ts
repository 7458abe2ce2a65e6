import { z } from 'zod';
import { type Text, isSentence } from '../core/sentences/index.ts';

const time = z.number();
/** Earlier releases stored English. */
const text = z.custom<Text>((value) => typeof value === 'string' || isSentence(value));
const byName = <T extends z.ZodType>(value: T) => z.record(z.string(), value).default(() => ({}));
const list = <T extends z.ZodType>(item: T) => z.array(item).default(() => []);
const reading = z.object({
  value: z.number(),
  at: time,
  isAverage: z.boolean().optional(),
  isOnMains: z.boolean().optional(),
});
const alert = z.object({
  id: z.string(),
  at: time,
  level: z.enum(['critical', 'warning', 'resolved']),
  title: text,
  message: text,
});

/** A service that the guard stopped, and so may start again. */
const claim = z.object({
  service: z.string(),
  /** The switch that it was found at. */
  place: z.string(),
  tier: z.number(),
  /** Lower ranks were stopped later and start sooner. */
  rank: z.number(),
  at: time,
  /** The signals that were past their thresholds. */
  causes: z.array(z.string()),
  /** It has been seen stopped. */
  isConfirmed: z.boolean(),
});

const failure = z.object({ service: z.string(), action: z.enum(['stop', 'start']), at: time, reason: text });

/** Everything that the guard remembers across restarts. */
export const stateSchema = z.object({
  /** When a round last got somewhere. */
  aliveAt: time.optional(),
  /** The last good policy. */
  policyText: z.string().optional(),

  readAt: time.optional(),
  readings: byName(reading),
  /** Why a signal has no reading. */
  unknown: byName(text),
  blindSince: time.optional(),
  noBatterySince: time.optional(),
  pastSince: byName(time),
  emergencySince: byName(time),
  lastStepSince: byName(time),
  /** What the disk's growth is measured from. */
  diskMark: reading.optional(),
  calmSince: time.optional(),
  isPressed: z.boolean().default(false),

  stopped: list(claim),
  /** Recent tries at a service, so that a stubborn one does not hold up the chain. */
  tries: byName(z.object({ count: z.number(), at: time })),
  /** The services that did not obey, for as long as that matters. */
  failures: list(failure),
  /** How long each stop and start last took, for the simulation. */
  tookMs: z.object({ stop: byName(z.number()), start: byName(z.number()) }).prefault({}),
  /** The pressure has lasted, and the guard has no step left to take. */
  helpless: z.object({ isUrgent: z.boolean(), why: text, advice: text }).optional(),
  /** Readings from before this do not show the effect of the last step. */
  settledAt: time.default(0),
  restoredAt: time.optional(),
  /** How many restores in a row brought the pressure back. */
  relapses: z.number().default(0),
  /** Why the guard is failing its health check so that the watchdog acts. */
  needsWatchdog: text.optional(),

  /** Lasting troubles that have had their one alert. */
  troubles: byName(text),
  history: list(alert),
  /** Alerts that some notifier has yet to take. */
  outbox: list(alert.extend({ sentTo: z.array(z.string()), wasTried: z.boolean() })),
});

export type State = z.output<typeof stateSchema>;
export type Claim = z.output<typeof claim>;
export type Failure = z.output<typeof failure>;
export type Notice = z.output<typeof alert>;

export const emptyState = (): State => stateSchema.parse({});
