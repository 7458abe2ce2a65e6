import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { ApiOptions } from '../apis/options.ts';
import type { Headers } from '../core/body.ts';
import type { Connector } from '../core/ports/connector.ts';
import type { Idempotency } from '../core/ports/destination.ts';
import type { Clock, Logger } from '../core/ports/runtime.ts';
import type { BatchHandler, Handler, Poller, RESULT } from '../engine/delivery/handler.ts';
import type { LogLevel } from '../io/log.ts';
import type { RelayOptions } from '../relay/options.ts';
import type { ServerContext } from '../server/context.ts';
import type { StoreOptions } from '../store/index.ts';
import type { Language } from '../core/sentences/index.ts';
import type { Compared, FieldOf, Listed } from './record-types.ts';

export type { ApiOptions, RelayOptions };

/** A number and a unit, such as `'30s'` or `'1h30m'`. */
export type Duration = `${number}${string}`;

export type Key = string | number | bigint | readonly (string | number | bigint)[];

/** A JSONata expression over `body` and `headers`, or a function of the same two. */
export type Rule<Payload, Value> = string | ((payload: Payload, headers: Readonly<Headers>) => Value | Promise<Value>);

/** One connector's name with its options, such as `{ http: { url } }`. */
export type ConnectorOptions = Record<string, unknown>;

/** Every record in the window. An end that is undefined is open. */
export type ListFunction<Row = unknown> = (window: {
  from: Date | undefined;
  to: Date | undefined;
  signal: AbortSignal;
}) => AsyncIterable<Row> | Iterable<Row> | Promise<Iterable<Row>>;

/** The record for a key (or true), or nothing (or false) if there is none. Throw if that cannot be told. */
export type FindFunction = (key: string, call: { signal: AbortSignal }) => unknown;

export interface PollOptions {
  every: Duration;
  /** How far each read reaches back into the last. */
  overlap?: Duration;
  /** Where the first read starts: a time, or `'all'`. */
  from?: string;
}

export interface SourceOptions {
  webhook?: { provider: string; maxBody?: string; retriesFor?: Duration; [option: string]: unknown };
  /** For webhooks that only name a record: how to ask one of the `apis` for it. */
  fetch?: { api: string; url: string; [option: string]: unknown };
  /** A reader, with `poll` beside it if it is to be polled. A function may stand alone or under `read`. */
  list?: ListFunction | (ConnectorOptions & { read?: ListFunction; poll?: Duration | PollOptions });
  /** Longer than this without an event is a finding. */
  silence?: Duration;
}

export interface DeliveryOptions<Row = unknown> {
  timeout?: Duration;
  connectTimeout?: Duration;
  concurrency?: number;
  /** Such as `'2/s'` or `'500/15m'`, across all machines. */
  rateLimit?: `${number}/${string}`;
  keyLifetime?: Duration;
  /** How long after a write `find` and `list` may still miss it. The default is `timeout`. */
  readLag?: Duration;
  /** How long the breaker may hold a job. 0 turns it off. */
  hold?: Duration | 0;
  /** How long a job may stay `awaiting`. */
  deadline?: Duration;
  callback?: boolean;
  poll?: Poller;
  pollEvery?: Duration;
  /** `'list'` looks a key up by reading the whole `list`. */
  find?: FindFunction | ConnectorOptions | 'list';
  /** The record may be there already: find it, or else create it. */
  findFirst?: boolean;
  /** Brings a reply and a found record to one shape, for the flows that run `after` this one. */
  result?: string | ((record: Listed) => unknown);
  list?: ListFunction<Row> | ConnectorOptions;
}

export interface DestinationOptions extends DeliveryOptions {
  idempotency?: Idempotency;
  /** The flow's key, as a record there holds it. */
  key?: string | ((record: Listed) => Key | undefined);
  /** Corrects a record that holds other values. A function finds that record in `job.record`. */
  update?: Handler<never> | ConnectorOptions;
  /** A connector's options, or `handler`. */
  [connector: string]: unknown;
}

export interface FlowReconcileOptions<Field extends string = string> {
  every?: Duration | false;
  cron?: string;
  margin?: Duration;
  /** Sends what is missing or mismatched without a person. */
  repair?: boolean;
  /** The fields that must agree. */
  compare?: Compared<Field>;
  /** One field that is compared, and totalled at both ends. */
  amount?: Compared<Field>;
  [setting: string]: unknown;
}

/** Compared fields are the payload's, unless `transform` or `expect` brings others. */
type ComparedFields<Payload> =
  | { reconcile?: false | FlowReconcileOptions<FieldOf<Payload>> }
  | { transform: unknown }
  | { reconcile: { expect: object } };

export interface QueueOptions<Payload, Lookup extends string = string> {
  owner?: string;
  from?: string;
  /** What makes two events the same. `'hash'` uses the content. */
  key?: Rule<Payload, Key>;
  filter?: Rule<Payload, unknown>;
  /** `latest` is for whole states: only the newest waits, and one runs at a time per key. */
  mode?: 'once' | 'latest';
  version?: Rule<Payload, string | number | bigint | Date | undefined>;
  debounce?: Duration;
  /** Names a group whose jobs run strictly one after another. */
  order?: Rule<Payload, Key>;
  /** Higher runs first. */
  priority?: number | Rule<Payload, number | undefined>;
  delay?: Duration;
  cron?: string | { pattern: string; timezone?: string; missed?: 'last' | 'all' | 'skip' };
  retry?: { attempts?: number; backoff?: Duration | readonly Duration[] };
  reconcile?: false | FlowReconcileOptions;
  /** Withdraws a key that the source no longer lists. With no `transform`, in the destination's own way. */
  whenGone?: boolean | { transform?: Rule<Payload, unknown>; atMost?: number | `${number}%`; every?: Duration };
  split?: Rule<Listed, unknown[]>;
  transform?:
    | string
    | ((
        payload: Payload,
        headers: Readonly<Headers>,
        lookups: Record<NoInfer<Lookup>, unknown>,
        after: Record<string, unknown>,
      ) => unknown);
  /** Waits for another flow's job: the one with the same key, or with the key that a rule gives. */
  after?: string | readonly string[] | Record<string, Rule<Payload, Key>>;
  /** The key for each look-up whose value the transform sees as `lookups.NAME`. */
  lookups?: Record<Lookup, Rule<Payload, Key | undefined>>;
}

/** A flow to one of the named destinations. */
export interface RoutedFlow<Payload, Lookup extends string = string> extends QueueOptions<Payload, Lookup> {
  to: string;
}

interface OwnDestination<Row> extends DeliveryOptions<Row> {
  /** What makes running it twice harmless. */
  idempotency: Idempotency;
  /** The flow's key, as a record from `list` holds it. */
  recordKey?: string | ((record: Listed<NoInfer<Row>>) => Key | undefined);
}

/** A flow that your own code carries out. */
export interface HandledFlow<
  Payload,
  Checked = Payload,
  Row = unknown,
  Lookup extends string = string,
  Result = unknown,
>
  extends QueueOptions<Payload, Lookup>, OwnDestination<Row> {
  handler: Handler<Checked, Result>;
  /** Corrects `job.record`, which reconciling found to hold other values. */
  update?: Handler<Checked>;
}

/** A flow that your own code carries out, up to `batch` jobs at a time. */
export interface BatchedFlow<Payload, Checked = Payload, Row = unknown, Lookup extends string = string>
  extends QueueOptions<Payload, Lookup>, OwnDestination<Row> {
  batch: number;
  batchHandler: BatchHandler<Checked>;
  update?: Handler<Checked>;
  /** A call that throws a PermanentError has stored nothing, so its batch may be halved under any `idempotency`. */
  allOrNothing?: boolean;
}

/** The payload of a scheduled job. */
export interface Tick {
  scheduledAt: string;
}

declare const PAYLOAD: unique symbol;
declare const LOOKUP: unique symbol;

/** A flow's options, with the type of its payload and the names of its look-ups attached. */
export interface FlowDefinition<Payload = unknown, Lookup extends string = string, Result = unknown> {
  readonly [RESULT]?: Result;
  readonly [PAYLOAD]: Payload;
  readonly [LOOKUP]?: Lookup;
}

type AnyFlow<Payload, Checked, Row = unknown, Lookup extends string = string, Result = unknown> = (
  | HandledFlow<Payload, Checked, Row, Lookup, Result>
  | BatchedFlow<Payload, Checked, Row, Lookup>
  | RoutedFlow<Payload, Lookup>
) &
  ComparedFields<NoInfer<Payload>>;

/**
 * Defines a flow. The payload's type comes from `schema`, which is any Standard Schema, or from `flow<Order>(…)`.
 *
 * @example
 * const invoices = flow({
 *   schema: z.object({ id: z.number() }),
 *   key: (order) => order.id,
 *   idempotency: 'key',
 *   handler: (order, job) => erp.createInvoice(order, job.idempotencyKey),
 * });
 */
export function flow<Input, Output, Row = unknown, Lookup extends string = string, Result = unknown>(
  options: { schema: StandardSchemaV1<Input, Output> } & AnyFlow<NoInfer<Input>, NoInfer<Output>, Row, Lookup, Result>,
): FlowDefinition<Input, NoInfer<Lookup>, NoInfer<Result>>;
export function flow(
  options: { cron: NonNullable<QueueOptions<Tick>['cron']> } & AnyFlow<Tick, Tick>,
): FlowDefinition<Tick>;
export function flow<Payload = unknown, Row = unknown, Lookup extends string = string, Result = unknown>(
  options: AnyFlow<Payload, Payload, Row, Lookup, Result>,
): FlowDefinition<Payload, NoInfer<Lookup>, NoInfer<Result>>;
export function flow(options: object): FlowDefinition {
  return options as FlowDefinition;
}

export type Flows = Record<string, FlowDefinition | AnyFlow<unknown, unknown>>;
export type PayloadOf<Definition> = Definition extends FlowDefinition<infer Payload> ? Payload : unknown;

/** The look-ups that a flow is known to use. */
type LookupOf<Definition> =
  Definition extends FlowDefinition<unknown, infer Name> ? (string extends Name ? never : Name) : never;

/** The shape of `refloat.yml`, in which functions may stand for expressions, readers and destinations. */
export interface RefloatOptions<Defined extends Flows = Flows> {
  /** What alerts and reports call this installation. */
  name?: string;
  owner?: string;
  /** A SQLite file or a `postgres://` address. The default is `refloat.db`. */
  store?: string;
  listen?: string;
  admin?: string | false;
  publicUrl?: string;
  timezone?: string;
  /** Of alerts, reports and runbooks. The console follows its reader. */
  language?: Language;
  retention?: { payloads?: Duration; keys?: Duration };
  log?: LogLevel | Logger;
  /** An address, credential and rate limit, for the `http` blocks that name it with `api`. */
  apis?: Record<string, ApiOptions>;
  sources?: Record<string, SourceOptions>;
  destinations?: Record<string, DestinationOptions>;
  flows?: Defined;
  lookups?: Record<string, Record<string, unknown>> & NoInfer<Record<LookupOf<Defined[keyof Defined]>, object>>;
  relays?: Record<string, RelayOptions>;
  alerts?: Record<string, unknown>;
  audits?: Record<string, unknown>;
  guard?: Record<string, unknown>;
  /** Named tokens for the console and the API. */
  access?: Record<string, unknown>;
  /** Your own connectors, by the name that the options use for them. */
  connectors?: Record<string, Connector>;
}

/** What is not configuration: where it runs, and what stands in for the world in a test. */
export interface Host {
  /** Relative paths start here. The default is the working directory. */
  baseDir?: string | undefined;
  clock?: Clock | undefined;
  random?: (() => number) | undefined;
  /** Keeps SQLite on this thread, which suits a short command. */
  inlineStore?: boolean | undefined;
  /** @internal The store that the config names, where a command runs on one in memory. Refresh tokens stay there. */
  configuredStore?: string | undefined;
  /** Keeps a store that does not exist from being created. */
  ifStoreMissing?: StoreOptions['ifMissing'];
  /** The file that the options came from, and a digest of it. */
  config?: { path: string; hash: string; currentHash?: () => string } | undefined;
  /** @internal Checks that file as it is now, for `POST /api/check`. */
  check?: ServerContext['check'];
  /** The default is the process's own. */
  environment?: Record<string, string | undefined> | undefined;
  /** Credentials to keep out of logs, beyond the options that are named like one. */
  secrets?: readonly string[] | undefined;
}
