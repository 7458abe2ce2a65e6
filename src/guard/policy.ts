import { z } from 'zod';
import { type Mistake, OptionsError } from '../core/errors.ts';
import { count, httpUrl, parseOptions, readText } from '../core/schema.ts';
import { parseDuration } from '../core/units.ts';
import { level, limitsOf, type Limits } from './limits.ts';
import { SERVICE_NAME, protectionOf } from './names.ts';

export interface Tier {
  tier: number;
  label: string;
  services: string[];
}

export interface Policy {
  /** By signal. One that is `off` is absent. */
  limits: Map<string, Limits>;
  queries: Map<string, string>;
  /** The least important first. */
  tiers: Tier[];
  neverDegrade: string[];
  stopLast: string[];
  restore: boolean;
  sustainMs: number;
  cpuSustainMs: number;
  settleMs: number;
  calmMs: number;
  devices: Device[];
}

export type Device = z.output<typeof device>;

// Every value arrives as text, and only in the forms that the watchdog reads too.
const orEmpty = <T extends z.ZodType>(schema: T) => z.preprocess((given) => given || undefined, schema);
const listOf = <T extends z.ZodType>(item: T) =>
  z.preprocess((given) => (typeof given === 'string' ? [given] : given), z.array(item));
const bySignal = <T extends z.ZodType>(value: T) =>
  orEmpty(
    z.record(z.string().regex(/^[a-z][a-z0-9_]*$/, 'Use lower-case letters, digits and "_".'), value).default({}),
  );

const wait = readText(
  (text) => (/^(0|\d{1,5}[smh])$/.test(text) ? parseDuration(text) : undefined),
  'Write a whole number and one unit (s, m or h), such as 90s.',
);

const yesOrNo = readText(
  (text) => (/^(true|yes|on)$/i.test(text) ? true : /^(false|no|off)$/i.test(text) ? false : undefined),
  'Write true or false.',
);

const tierNumber = readText(
  (text) => (/^[1-9]\d?$/.test(text) ? Number(text) : /^[a-d]$/i.test(text) ? parseInt(text, 16) - 9 : undefined),
  'Write a number from 2 up, or B, C or D.',
).refine((tier) => tier !== 1, 'Tier 1 is never stopped. List its services under never_degrade.');

const serviceName = readText(
  (text) => (SERVICE_NAME.test(text) ? text : undefined),
  'Name one service, with letters, digits and ". _ @ -". Several go in brackets: [a, b].',
);

const device = z.strictObject({ name: z.string(), shelly: httpUrl, channel: count(0, 255).default(0) });

const schema = z.strictObject({
  thresholds: bySignal(level),
  emergency_thresholds: bySignal(level),
  last_step_thresholds: bySignal(level),
  restore_thresholds: bySignal(level),
  queries: bySignal(z.string().min(1)),
  restore: orEmpty(yesOrNo.default(false)),
  timing: orEmpty(
    z
      .strictObject({
        sustain: wait.prefault('1m'),
        cpu_sustain: wait.prefault('10m'),
        settle: wait.prefault('30s'),
        calm: wait.prefault('10m'),
      })
      .prefault({}),
  ),
  never_degrade: orEmpty(listOf(z.string()).default([])),
  stop_last: orEmpty(listOf(serviceName).default([])),
  devices: orEmpty(z.array(device).default([])),
  degradation_order: orEmpty(
    z.array(
      z.strictObject({
        tier: tierNumber,
        label: orEmpty(z.string().default('')),
        services: orEmpty(listOf(serviceName)),
      }),
    ),
  ),
});
type Written = z.output<typeof schema>;

function tiersOf(written: Written, mistakes: Mistake[]): Tier[] {
  const tiers = new Map<number, Tier>();
  const listed = new Set<string>();
  for (const [index, { tier, label, services }] of written.degradation_order.entries()) {
    for (const [position, service] of services.entries()) {
      const path = ['degradation_order', index, 'services', position];
      const protection = protectionOf(service, written.never_degrade);
      if (protection) mistakes.push({ path, message: `"${service}" is never stopped: ${protection}.` });
      if (listed.has(service.toLowerCase())) mistakes.push({ path, message: `"${service}" is listed twice.` });
      listed.add(service.toLowerCase());
    }
    const earlier = tiers.get(tier);
    tiers.set(tier, { tier, label: earlier?.label || label, services: [...(earlier?.services ?? []), ...services] });
  }
  if (listed.size === 0) mistakes.push({ path: ['degradation_order'], message: 'This lists no service.' });
  return [...tiers.values()].sort((a, b) => b.tier - a.tier);
}

/** Checks a policy whose scalars are all text. Throws an OptionsError. */
export function toPolicy(document: unknown): Policy {
  const written = parseOptions(schema, document);
  const mistakes: Mistake[] = [];
  const policy = {
    limits: limitsOf(written, mistakes),
    queries: new Map(Object.entries(written.queries)),
    tiers: tiersOf(written, mistakes),
    neverDegrade: written.never_degrade,
    stopLast: [...written.stop_last, 'n8n', 'refloat'],
    restore: written.restore,
    sustainMs: written.timing.sustain,
    cpuSustainMs: written.timing.cpu_sustain,
    settleMs: written.timing.settle,
    calmMs: written.timing.calm,
    devices: written.devices,
  };
  if (mistakes.length > 0) throw new OptionsError(mistakes);
  return policy;
}
