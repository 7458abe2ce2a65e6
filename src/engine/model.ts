import type { Expression } from '../core/expression.ts';
import type { Admission, Ending, Entry } from '../core/job.ts';
import type { AtMost } from '../core/mass-change.ts';
import type { EventScope } from '../core/payload.ts';
import type { DestinationPolicy, FlowPolicy } from '../core/policy.ts';
import type { Connector, ConnectorContext } from '../core/ports/connector.ts';
import type { Destination, Withdrawal } from '../core/ports/destination.ts';
import type { PullTaker } from '../core/ports/pull.ts';
import type { Finder, Reader } from '../core/ports/reader.ts';
import type { Call, Clock, Logger } from '../core/ports/runtime.ts';
import type { Sender } from '../core/ports/sender.ts';
import type { Secrets } from '../core/secrets.ts';
import type { Store } from '../store/index.ts';
import type { Language } from '../core/sentences/index.ts';

export interface Source {
  name: string;
  provider?: string | undefined;
  sender?: Sender | undefined;
  maxBodyBytes: number;
  /** How long its sender retries. 0 is never. */
  retriesForMs: number;
  reader?: Reader | undefined;
  /** Takes its webhooks, which only name a record, and gives the record to its flows. */
  fetchFlow?: Flow | undefined;
  /** `list.poll` as the user wrote it. */
  poll?: unknown;
  /** How long it may stay silent before that is a finding; undefined leaves it to its history. */
  silenceMs?: number | undefined;
}

/** A destination together with the user's settings for it. */
export interface ConfiguredDestination {
  name: string;
  policy: DestinationPolicy;
  connector: Destination<Ending>;
  /** Corrects a record that is there. */
  updater?: Destination<Ending> | undefined;
  finder?: Finder | undefined;
  reader?: Reader | undefined;
  /** The flow's key in a record from `finder` or `reader`. */
  recordKey?: Expression | undefined;
  /** Its finder is the user's own function, whose answer needs no checking. */
  trustsFinder?: boolean | undefined;
  hasCallback?: boolean | undefined;
  /** It is the user's own code. */
  isHandler?: boolean | undefined;
  /** Brings a reply and a found record to one shape, for the flows that run after its own. */
  result?: Expression | undefined;
  /** Changes with the connector's options, so that what one shop was sent is not skipped for another. */
  fingerprint?: string | undefined;
  /** Changes with the settings that make its requests, and not with a credential. */
  requestDigest?: string | undefined;
  /** Stand for its `find` and `list`. Destinations that have one in common see each other's records. */
  reads?: unknown[] | undefined;
}

export interface Schedule {
  next(after: number): number | undefined;
  missed: 'last' | 'all' | 'skip';
}

/** A flow that another runs `after`. Without `key`, their jobs have the same one. */
export interface EarlierFlow {
  flow: Flow;
  key: Expression | undefined;
}

/** What becomes of a key that its source no longer lists. */
export interface WhenGone extends Pick<Withdrawal, 'removes' | 'undo'> {
  /** Gives the payload that withdraws it, from its last record. */
  transform: (scope: EventScope) => unknown;
  usesLookups: boolean;
  atMost: AtMost;
  /** How often the source is read whole for this. */
  everyMs: number;
}

export interface Flow {
  name: string;
  policy: FlowPolicy;
  destination: ConfiguredDestination;
  /** The other `once` flows whose records show where this one's do. */
  neighbours?: Flow[] | undefined;
  after?: EarlierFlow[] | undefined;
  /** Its options as the user gave them, by which a handler can name it. */
  options?: unknown;
  owner?: string | undefined;
  source?: Source | undefined;
  key?: Expression | 'hash' | undefined;
  split?: Expression | undefined;
  filter?: Expression | undefined;
  transform?: Expression | undefined;
  version?: Expression | undefined;
  order?: Expression | undefined;
  priority?: Expression | undefined;
  delayMs?: number | undefined;
  schedule?: Schedule | undefined;
  /** The key for each look-up whose value the transform sees as `lookups.NAME`. */
  lookups?: Record<string, Expression> | undefined;
  /** Gives the payload as a handler takes it, or throws a RefloatError. */
  validate?: ((payload: unknown) => Promise<unknown>) | undefined;
  whenGone?: WhenGone | undefined;
  /** `reconcile` as the user wrote it. */
  reconcile?: unknown;
}

/** A call on behalf of one job. */
export interface JobCall extends Call {
  /** Set for a `latest` job. A value read longer ago than this may be from before the change that the job brings. */
  readonly ageMs?: number | undefined;
  usedFallback(lookup: string): void;
}

export interface Lookup {
  readonly isPreloaded?: boolean;
  /** Undefined where the key has no value. Throws if that cannot be told and there is no fallback. */
  get(key: string, call: JobCall): Promise<unknown>;
}

/** Background work. Its next run starts `everyMs` after the last one ended, or at once if that returned true. */
export interface Chore {
  name: string;
  everyMs: number;
  /** Runs in every process, even while the store is down. Other chores take a lease, so that one process runs each. */
  everywhere?: boolean;
  run(signal: AbortSignal): Promise<boolean | void>;
}

/** One finished try, for tracing. */
interface TryEvent {
  flow: string;
  job: number;
  attempt: number;
  outcome: string;
  /** By this process's clock. */
  startedAt: number;
  ms: number;
  spans: Record<string, number> | undefined;
}

/** What the features are built on. */
export interface Engine {
  readonly store: Store;
  readonly clock: Clock;
  readonly log: Logger;
  readonly secrets: Secrets;
  readonly baseDir: string;
  /** What alerts and reports call this installation. */
  readonly name: string | undefined;
  readonly owner: string | undefined;
  readonly timezone: string | undefined;
  /** For what has no browser: alerts, reports and runbooks. */
  readonly language: Language;
  /** Where senders and callbacks reach the public port. */
  readonly publicUrl: string;
  readonly sources: Map<string, Source>;
  /** Relays are here too, as flows in `stream` mode named `relay.NAME`. */
  readonly flows: Map<string, Flow>;
  readonly lookups: Map<string, Lookup>;
  /** The user's own connectors, by name. */
  readonly connectors: Record<string, Connector>;
  /** Each is asked at every heartbeat, and its answer goes into the worker's `extras`. */
  readonly reporters: Map<string, () => unknown>;
  readonly tryListeners: Set<(event: TryEvent) => void>;
  /** `scope` keeps its notes apart, such as `lookup:prices`. Its HTTP client closes with the engine. */
  contextFor(
    scope: string,
    limits?: { timeoutMs?: number | undefined; connectTimeoutMs?: number | undefined; connections?: number },
  ): ConnectorContext;
  /** The names of the `apis` that a destination uses. */
  apisOf(destination: string): string[];
  /** Stores entries, and starts them at once if this process delivers their flow. */
  submit(entries: Entry[]): Promise<Admission[]>;
  /** Tells this process's worker that a flow may have work. Others hear of it through the store. */
  wake(flow: string): void;
  /** Undefined unless this process is delivering to that `pull` destination. */
  pullsAt(destination: string): PullTaker | undefined;
  /** Adds to a count in the store a moment later, so that it never costs a commit of its own. */
  count(scope: string, name: string, amount?: number): void;
  onClose(task: () => Promise<void> | void): void;
}
