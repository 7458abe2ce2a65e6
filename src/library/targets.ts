import type { z } from 'zod';
import type { OptionPath } from '../core/errors.js';
import { compileExpression } from '../core/expression.js';
import { isRecord, stringifyJson } from '../core/json.js';
import { digestOf } from '../core/key.js';
import { parseOptions } from '../core/schema.js';
import { HOUR, SECOND } from '../core/units.js';
import { type HandlerOptions, handlerDestination } from '../engine/handler.js';
import type { Engine, Target } from '../engine/model.js';
import { buildFinder, buildReader, buildRole } from './roles.js';
import { destinationSchema, mistake } from './schemas.js';

const DEFAULTS = { timeoutMs: 30 * SECOND, concurrency: 16, deadlineMs: HOUR };
const SETTINGS = Object.keys(destinationSchema.shape);

type Given = z.output<typeof destinationSchema>;

function ownDestination(
  engine: Engine,
  { handler, batchHandler, batch, poll, allOrNothing, idempotency }: Given,
  path: OptionPath,
): Target['destination'] | undefined {
  if (handler && batchHandler)
    throw mistake([...path, 'batchHandler'], 'Both `handler` and `batchHandler` are given.', 'Keep one.');
  if ((batch === undefined) !== (batchHandler === undefined)) {
    throw mistake(
      [...path, 'batch'],
      '`batch`, the most jobs in one call, goes together with `batchHandler`.',
      "A connector's batches are set inside its own options.",
    );
  }
  const code = handler ?? batchHandler;
  if (!code && poll)
    throw mistake(
      [...path, 'poll'],
      'Here `poll` goes with a handler.',
      "A connector's polling is set inside its own options.",
    );
  const mayHalve = allOrNothing || idempotency === 'upsert' || idempotency === 'key';
  return code && handlerDestination(engine, { handler: code, batchSize: batch, poll, mayHalve } as HandlerOptions);
}

export async function buildTarget(engine: Engine, name: string, options: unknown, path: OptionPath): Promise<Target> {
  const all = isRecord(options) ? options : {};
  const given = parseOptions(
    destinationSchema,
    Object.fromEntries(Object.entries(all).filter(([key]) => SETTINGS.includes(key))),
    path,
  );
  const limits = { timeoutMs: given.timeout, connectTimeoutMs: given.connectTimeout };
  const context = {
    ...engine.contextFor(`destination:${name}`, limits),
    idempotency: given.idempotency,
    callback: given.callback,
  };

  const own = ownDestination(engine, given, path);
  if (own) parseOptions(destinationSchema, all, path);
  const destination =
    own ?? (await buildRole(engine, { role: 'destination', given: all, path, besides: SETTINGS }, context));
  const finder =
    given.find === undefined ? destination.finder : await buildFinder(engine, given.find, [...path, 'find'], context);
  const reader =
    given.list === undefined ? destination.reader : await buildReader(engine, given.list, [...path, 'list'], context);
  const recordKey =
    given.key ?? (destination.recordKey === undefined ? undefined : compileExpression(destination.recordKey));
  const trustsFinder = typeof given.find === 'function';

  const idempotency = given.idempotency ?? destination.idempotency;
  if (!idempotency) {
    throw mistake(
      [...path, 'idempotency'],
      'This setting is required: it says what makes a repeat harmless.',
      'Choose key (it honours Idempotency-Key), upsert (writing twice changes nothing), find (Refloat can look the key up) or none.',
    );
  }
  if (idempotency === 'find' && !finder)
    throw mistake([...path, 'idempotency'], '`find` needs a way to look a key up.', 'Add `find:` beside it.');
  if (!recordKey && (reader || (finder && !trustsFinder))) {
    const setting = path[0] === 'flows' ? 'recordKey' : 'key';
    throw mistake(
      [...path, setting],
      "This setting is required with `find` or `list`: it says where a record holds the flow's key.",
      `For example, ${setting}: order_id.`,
    );
  }

  const defaults = { ...DEFAULTS, rate: null, ...destination.defaults };
  const policy = {
    name,
    idempotency,
    canFind: finder !== undefined,
    keyLifetimeMs: given.keyLifetime,
    timeoutMs: given.timeout ?? defaults.timeoutMs,
    concurrency: given.concurrency ?? defaults.concurrency,
    batchSize: destination.batchSize ?? 1,
    batchBytes: destination.batchSize === undefined ? undefined : destination.batchBytes,
    rate: given.rateLimit ?? defaults.rate,
    holdMs: given.hold,
    deadlineMs: given.deadline ?? defaults.deadlineMs,
    pollEveryMs: destination.poll ? given.pollEvery : null,
    skipsUnchanged: destination.skipsUnchanged ?? false,
  };
  const connectorOptions = Object.entries(all).filter(([key]) => !SETTINGS.includes(key));
  const fingerprint = policy.skipsUnchanged ? digestOf(stringifyJson(connectorOptions)) : undefined;
  const hasSteps = own && (async (job: number) => (await engine.store.steps(job)).length > 0);
  return {
    name,
    policy,
    destination,
    finder,
    reader,
    recordKey,
    trustsFinder,
    hasCallback: given.callback,
    hasSteps,
    fingerprint,
  };
}
