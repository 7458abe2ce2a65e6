import type { z } from 'zod';
import type { OptionPath } from '../core/errors.ts';
import { compileExpression } from '../core/expression.ts';
import { isRecord, stringifyJson } from '../core/json.ts';
import { digestOf } from '../core/key.ts';
import { parseOptions } from '../core/schema.ts';
import { HOUR, SECOND } from '../core/units.ts';
import { type HandlerOptions, handlerDestination } from '../engine/delivery/handler.ts';
import type { Engine, ConfiguredDestination } from '../engine/model.ts';
import { buildFinder, buildReader, buildRole } from './roles.ts';
import { destinationSchema, mistake } from './schemas.ts';

const DEFAULTS = { timeoutMs: 30 * SECOND, concurrency: 16, deadlineMs: HOUR };
const SETTINGS = Object.keys(destinationSchema.shape);

type Given = z.output<typeof destinationSchema>;

function ownDestination(
  engine: Engine,
  { handler, batchHandler, batch, poll, allOrNothing, idempotency }: Given,
  path: OptionPath,
): ConfiguredDestination['connector'] | undefined {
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

export async function buildDestination(
  engine: Engine,
  name: string,
  options: unknown,
  path: OptionPath,
): Promise<ConfiguredDestination> {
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
    keyFields: () => given.key?.paths.map(([field = '']) => field) ?? [],
  };

  const own = ownDestination(engine, given, path);
  if (own) parseOptions(destinationSchema, all, path);
  const connector =
    own ?? (await buildRole(engine, { role: 'destination', given: all, path, besides: SETTINGS }, context));
  const finder =
    given.find === undefined ? connector.finder : await buildFinder(engine, given.find, [...path, 'find'], context);
  const reader =
    given.list === undefined ? connector.reader : await buildReader(engine, given.list, [...path, 'list'], context);
  const recordKey =
    given.key ?? (connector.recordKey === undefined ? undefined : compileExpression(connector.recordKey));
  const trustsFinder = typeof given.find === 'function';

  const idempotency = given.idempotency ?? connector.idempotency;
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

  const defaults = { ...DEFAULTS, rate: null, ...connector.defaults };
  const policy = {
    name,
    idempotency,
    canFind: finder !== undefined,
    keyLifetimeMs: given.keyLifetime,
    timeoutMs: given.timeout ?? defaults.timeoutMs,
    concurrency: given.concurrency ?? defaults.concurrency,
    batchSize: connector.batchSize ?? 1,
    batchBytes: connector.batchSize === undefined ? undefined : connector.batchBytes,
    rate: given.rateLimit ?? defaults.rate,
    holdMs: given.hold,
    deadlineMs: given.deadline ?? defaults.deadlineMs,
    pollEveryMs: connector.poll ? given.pollEvery : null,
    skipsUnchanged: connector.skipsUnchanged ?? false,
  };
  const connectorOptions = Object.entries(all).filter(([key]) => !SETTINGS.includes(key));
  const fingerprint = policy.skipsUnchanged ? digestOf(stringifyJson(connectorOptions)) : undefined;
  const hasSteps = own && (async (job: number) => (await engine.store.steps(job)).length > 0);
  return {
    name,
    policy,
    connector,
    finder,
    reader,
    recordKey,
    trustsFinder,
    hasCallback: given.callback,
    hasSteps,
    fingerprint,
  };
}
