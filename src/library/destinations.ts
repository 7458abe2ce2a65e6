import type { z } from 'zod';
import type { ConfiguredApis } from '../apis/index.ts';
import { fullAddress } from '../connectors/http/endpoint.ts';
import type { OptionPath } from '../core/errors.ts';
import { compileExpression } from '../core/expression.ts';
import { isRecord, stringifyJson } from '../core/json.ts';
import { digestOf } from '../core/key.ts';
import type { ConnectorContext } from '../core/ports/connector.ts';
import { parseOptions } from '../core/schema.ts';
import { SECRET_NAME } from '../core/secrets.ts';
import { HOUR, SECOND } from '../core/units.ts';
import { handlerDestination, type Handler, type HandlerOptions } from '../engine/delivery/handler.ts';
import { ListFinder } from '../engine/ledger/list-finder.ts';
import type { Engine, ConfiguredDestination } from '../engine/model.ts';
import type { OwnEngine } from './engine.ts';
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

function requestDigestOf(connectorOptions: [string, unknown][], { apis, secrets }: OwnEngine): string {
  const [[, options] = []] = connectorOptions;
  const { url, method = 'POST', headers = {}, encode } = isRecord(options) ? withApiUrl(options, apis) : {};
  const plainHeaders = Object.entries(headers as object).filter(([name]) => !SECRET_NAME.test(name));
  plainHeaders.sort(([a], [b]) => a.localeCompare(b));
  return digestOf(secrets.redact(stringifyJson([url, String(method).toUpperCase(), plainHeaders, encode]))).slice(
    0,
    12,
  );
}

/** The options that say where a connector writes. Credentials and tuning can change without its being another place. */
const PLACE = /^(url|shop|store|table|index|appId|folder|host|to)$/;

/** Moving an address under `apis` leaves it the same place. */
function withApiUrl(options: Record<string, unknown>, apis: ConfiguredApis): Record<string, unknown> {
  const { api, url } = options;
  const base = typeof api === 'string' ? apis.urlOf(api) : undefined;
  return base && typeof url === 'string' ? { ...options, url: fullAddress(url, base) } : options;
}

function addressOf(connectorOptions: [string, unknown][], apis: ConfiguredApis): string {
  const places = connectorOptions.map(([connector, options]) => [
    connector,
    Object.entries(isRecord(options) ? withApiUrl(options, apis) : {})
      .filter(([option, value]) => PLACE.test(option) && typeof value === 'string')
      .map(([, value]) => String(value).replace(/\/\/[^/]*@|\?.*/g, ''))
      .sort(),
  ]);
  return digestOf(stringifyJson(places)).slice(0, 12);
}

async function buildUpdater(engine: Engine, given: unknown, path: OptionPath, context: ConnectorContext) {
  if (given === undefined) return undefined;
  if (typeof given === 'function') return handlerDestination(engine, { handler: given as Handler<unknown> });
  return buildRole(engine, { role: 'destination', given, path }, { ...context, callback: false });
}

export async function buildDestination(
  engine: OwnEngine,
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
    keepsResults: () =>
      engine.flows.values().some(({ policy }) => policy.isAwaited && policy.destination.name === name),
    keyFields: () => given.key?.paths.map(([field = '']) => field) ?? [],
  };

  const own = ownDestination(engine, given, path);
  if (own) parseOptions(destinationSchema, all, path);
  const connector =
    own ?? (await buildRole(engine, { role: 'destination', given: all, path, besides: SETTINGS }, context));
  const find = given.find === 'list' ? undefined : given.find;
  const ownFinder = find === undefined ? connector.finder : await buildFinder(engine, find, [...path, 'find'], context);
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
  if (given.findFirst && !ownFinder && !reader)
    throw mistake(
      [...path, 'findFirst'],
      '`findFirst` needs a way to look a key up.',
      'Add `find:` or `list:` beside it.',
    );
  if (given.find === 'list' && !reader)
    throw mistake([...path, 'find'], 'There is no list to look in.', 'Add `list:` beside it.');
  if (idempotency === 'find' && !ownFinder && !reader)
    throw mistake(
      [...path, 'idempotency'],
      '`find` needs a way to look a key up.',
      'Add `find:` or `list:` beside it.',
    );
  if (!recordKey && (reader || (ownFinder && !trustsFinder))) {
    const setting = path[0] === 'flows' ? 'recordKey' : 'key';
    throw mistake(
      [...path, setting],
      "This setting is required with `find` or `list`: it says where a record holds the flow's key.",
      `For example, ${setting}: order_id.`,
    );
  }

  const findsInList = given.find === 'list' || ((idempotency === 'find' || given.findFirst) && !ownFinder);
  const finder = findsInList && reader && recordKey ? new ListFinder(reader, recordKey, context.timeoutMs) : ownFinder;

  const updater = await buildUpdater(engine, given.update, [...path, 'update'], context);
  if (updater?.admitsWorker)
    throw mistake([...path, 'update'], 'Workers cannot pull updates.', 'Use `http` or a function here.');
  if (updater && !finder && !reader) {
    throw mistake(
      [...path, 'update'],
      '`update` corrects what reconciling finds there, so the destination must be readable.',
      'Add `find` or `list` beside it.',
    );
  }

  const connectorOptions = Object.entries(all).filter(([key]) => !SETTINGS.includes(key));
  const address = own ? name : addressOf(connectorOptions, engine.apis);
  const defaults = { ...DEFAULTS, rate: null, ...connector.defaults };
  const policy = {
    name,
    idempotency,
    address,
    canFind: finder !== undefined,
    canRead: (finder ?? reader) !== undefined,
    canUpdate: updater !== undefined,
    findsFirst: given.findFirst,
    readLagMs: given.readLag ?? given.timeout ?? defaults.timeoutMs,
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
    ...(connector.admitsWorker && { isPulled: true }),
  };
  const fingerprint = policy.skipsUnchanged ? digestOf(stringifyJson(connectorOptions)) : undefined;
  const reads = [ownFinder && (find ?? address), reader && (given.list ?? address)].filter(
    (read) => read !== undefined,
  );
  return {
    name,
    policy,
    connector,
    finder,
    reader,
    recordKey,
    trustsFinder,
    hasCallback: given.callback || policy.isPulled,
    isHandler: own !== undefined,
    result: given.result,
    updater,
    reads,
    fingerprint,
    requestDigest: connector.preview && requestDigestOf(connectorOptions, engine),
  };
}
