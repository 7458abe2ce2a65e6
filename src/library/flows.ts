import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { z } from 'zod';
import { type OptionPath, RefloatError } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';
import { parseOptions } from '../core/schema.ts';
import { inWords } from '../core/sentences/index.ts';
import { suggest } from '../core/suggest.ts';
import { eventKeyOf } from '../engine/intake/sender-events.ts';
import { strayName } from '../engine/event-fields.ts';
import type { Engine, Flow, Schedule, Source, ConfiguredDestination } from '../engine/model.ts';
import type { OwnEngine } from './engine.ts';
import { deliveryShape, flowSchema, mistake, type GivenAfter } from './schemas.ts';
import { buildDestination } from './destinations.ts';
import { whenGoneOf } from './when-gone.ts';

type Given = z.output<typeof flowSchema>;

function validatorOf(schema: StandardSchemaV1): NonNullable<Flow['validate']> {
  return async (payload) => {
    const result = await schema['~standard'].validate(payload);
    if (!result.issues) return result.value;
    const problems = result.issues.slice(0, 5).map(({ path = [], message }) => {
      const place = path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.');
      return place ? `${place}: ${message}` : message;
    });
    throw new RefloatError('invalid_payload', `The payload does not fit the schema: ${problems.join('; ')}`);
  };
}

async function scheduleOf(engine: Engine, cron: NonNullable<Given['cron']>, path: OptionPath): Promise<Schedule> {
  const { compileCron } = await import('../core/cron.ts');
  try {
    return { next: compileCron(cron.pattern, cron.timezone ?? engine.timezone ?? 'UTC'), missed: cron.missed };
  } catch (error) {
    throw error instanceof RefloatError ? mistake([...path, 'cron'], error.message, error.hint) : error;
  }
}

function keyOf(given: Given, source: Source | undefined, path: OptionPath): Flow['key'] {
  if (given.key) return given.key.text === 'hash' ? 'hash' : given.key;
  const isWholeEvent = !source?.fetchFlow && !given.split && given.mode === 'once';
  const eventKey = source?.sender && isWholeEvent ? eventKeyOf(source.sender) : undefined;
  if (eventKey) return eventKey;
  if (given.cron && !source) return undefined;
  throw mistake(
    [...path, 'key'],
    'This setting is required: it says what makes two events the same.',
    'Use a stable id such as body.id, or `hash` for the whole content.',
  );
}

function checkCombination(given: Given, destination: ConfiguredDestination, path: OptionPath): void {
  const refuse = (setting: string, message: string, hint?: string) => {
    throw mistake([...path, setting], message, hint);
  };
  if (given.mode === 'latest') {
    if (destination.policy.idempotency !== 'upsert')
      refuse('mode', '`latest` sends a key many times, so its destination needs `idempotency: upsert`.');
    if (destination.policy.findsFirst)
      refuse('mode', '`latest` changes records that exist, and `findFirst` at its destination would leave them alone.');
    if (given.order)
      refuse('order', '`latest` already runs each key one at a time, and cannot be combined with `order`.');
    if (given.key?.text === 'hash')
      refuse('key', 'In `latest` mode the key names the thing whose state changes, so it cannot be `hash`.');
  }
  for (const setting of ['version', 'debounce'] as const) {
    if (given.mode === 'once' && given[setting] !== undefined) refuse(setting, 'This applies only in `mode: latest`.');
  }
  if (given.lookups && !given.transform)
    refuse('lookups', 'Only a `transform` can use these values.', 'In a handler, call job.lookup(name, key).');
  for (const setting of ['key', 'filter', 'split', 'transform', 'version', 'order', 'priority'] as const) {
    const rule = given[setting];
    const stray = rule && strayName(rule);
    if (stray) refuse(setting, inWords(stray.message), inWords(stray.hint));
    if (setting !== 'transform' && rule?.paths.some(([root]) => root === 'after'))
      refuse(setting, 'Only `transform` sees `after`, since this is worked out as the event arrives.');
  }
}

function namedIn<T>(known: Map<string, T>, name: string, path: OptionPath, what: string): T {
  const found = known.get(name);
  if (!found) throw mistake(path, `There is no ${what} "${name}".`, suggest(name, [...known.keys()]));
  return found;
}

/** A flow with a handler carries its destination's settings itself. */
function separate(options: unknown): { own: unknown; delivery?: Record<string, unknown> } {
  if (!isRecord(options) || !(options.handler || options.batchHandler)) return { own: options };
  const { recordKey, ...rest } = options;
  const pick = (isDelivery: boolean) =>
    Object.fromEntries(Object.entries(rest).filter(([key]) => key in deliveryShape === isDelivery));
  return { own: pick(false), delivery: { ...pick(true), key: recordKey } };
}

export async function buildFlow(
  engine: OwnEngine,
  name: string,
  options: unknown,
  destinations: Map<string, ConfiguredDestination>,
  chains?: Map<string, GivenAfter>,
): Promise<Flow> {
  const path = ['flows', name];
  const { own, delivery } = separate(options);
  const misplaced = isRecord(own) ? Object.keys(own).find((key) => key in deliveryShape) : undefined;
  if (misplaced)
    throw mistake([...path, misplaced], 'This belongs to the destination.', 'Move it under `destinations`.');
  const given = parseOptions(flowSchema, own, path);
  if ((given.to === undefined) === (delivery === undefined))
    throw mistake([...path, 'to'], 'A flow needs either `to`, naming a destination, or a `handler`.');
  if (delivery && destinations.has(name))
    throw mistake(path, 'A flow with a handler is its own destination, and there is already one of this name.');

  const destination = delivery
    ? await buildDestination(engine, name, delivery, path)
    : namedIn(destinations, given.to ?? '', [...path, 'to'], 'destination');
  const source =
    given.from === undefined ? undefined : namedIn(engine.sources, given.from, [...path, 'from'], 'source');
  for (const lookup of Object.keys(given.lookups ?? {}))
    namedIn(engine.lookups, lookup, [...path, 'lookups', lookup], 'look-up');
  checkCombination(given, destination, path);
  if (given.after?.length) chains?.set(name, given.after);

  const { mode, debounce = 0, retry, filter, split, transform, lookups, version, order, priority, reconcile } = given;
  const flow: Flow = {
    name,
    options,
    destination,
    source,
    filter,
    split,
    transform,
    lookups,
    version,
    order,
    priority,
    reconcile,
    policy: {
      name,
      mode,
      debounceMs: debounce,
      retry: { attempts: retry.attempts, backoffMs: retry.backoff ?? null },
      destination: destination.policy,
    },
    owner: given.owner ?? engine.owner,
    key: keyOf(given, source, path),
    delayMs: given.delay,
    schedule: given.cron && (await scheduleOf(engine, given.cron, path)),
    validate: given.schema && validatorOf(given.schema as StandardSchemaV1),
  };
  flow.whenGone = given.whenGone && whenGoneOf(flow, given.whenGone, [...path, 'whenGone']);
  return flow;
}
