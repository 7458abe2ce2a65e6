import { setMaxListeners } from 'node:events';
import { LRUCache } from 'lru-cache';
import { RefloatError, textOf } from '../../core/errors.ts';
import { clip } from '../../core/key.ts';
import { OutcomeError } from '../../core/outcome.ts';
import type { LookupSource } from '../../core/ports/reader.ts';
import { mapWords, say, type Text } from '../../core/sentences/index.ts';
import { SECOND } from '../../core/units.ts';
import { withCall } from '../../io/call.ts';
import type { Engine } from '../model.ts';
import type { SourceSettings } from './options.ts';

const FAILURES_IN_A_ROW = 3;
const FIRST_PROBE_MS = SECOND;
/** Shorter than a destination's, so that its probes do not keep missing this one's. */
const LONGEST_PROBE_MS = 30 * SECOND;
const LONGEST_REASON = 300;

export interface LookupOutage {
  lookup: string;
  since: number;
  reason: Text;
}

interface Flight {
  key: string;
  /** By the elapsed clock. Infinity until it is sent. */
  askedAt: number;
  answer: Promise<unknown>;
  resolve(value: unknown): void;
  reject(error: Error): void;
}

/** The source answered, and what it refused may be one key among many. */
const mayBeOneKey = (error: unknown) =>
  error instanceof RefloatError || (error instanceof OutcomeError && error.outcome.kind === 'invalid');

/** Reads one source for every job in the process: in batches, once per key, through a cache and a breaker. */
export class Loader {
  readonly #engine: Engine;
  readonly #name: string;
  readonly source: LookupSource;
  readonly #settings: SourceSettings;
  readonly timeoutMs: number;
  /** Set while the breaker is open. */
  outage: LookupOutage | undefined;
  /** What to probe with: the last key that was answered, or else the last that was asked for. */
  sampleKey: string | undefined;
  readonly #cache: LRUCache<string, { value: unknown; askedAt: number; until: number }>;
  readonly #flights = new Map<string, Flight>();
  readonly #closing = new AbortController();
  readonly #queue: Flight[] = [];
  #hasAnswered = false;
  #requests = 0;
  #failures = 0;
  #probe = { at: 0, waitMs: FIRST_PROBE_MS };

  constructor(engine: Engine, name: string, source: LookupSource, settings: SourceSettings) {
    this.#engine = engine;
    this.#name = name;
    this.source = source;
    this.#settings = settings;
    this.timeoutMs = settings.timeout;
    this.#cache = new LRUCache({ maxSize: settings.cacheSize, sizeCalculation: () => 1 });
    setMaxListeners(0, this.#closing.signal);
    engine.onClose(() => this.#closing.abort(new Error('Refloat is stopping.')));
  }

  /** `ageMs` is that of a `latest` job, which takes no value that was read before it came. */
  get(key: string, ageMs = Infinity): Promise<unknown> {
    const now = this.#engine.clock.elapsed();
    const since = now - (this.#settings.cache === 0 ? 0 : ageMs);
    const cached = this.#cache.get(key);
    if (cached && cached.until > now && cached.askedAt >= since) return Promise.resolve(cached.value);
    return this.load(key, since);
  }

  /** Asks the source, whatever the cache holds. It shares a request unless that went out before `since`. */
  load(key: string, since = -Infinity): Promise<unknown> {
    const known = this.#flights.get(key);
    if (known && known.askedAt >= since) return known.answer;
    const flight = { key, askedAt: Infinity } as Flight;
    flight.answer = new Promise((resolve, reject) => Object.assign(flight, { resolve, reject }));
    this.#flights.set(key, flight);
    if (!this.#hasAnswered) this.sampleKey = key;
    // The jobs that start in this turn of the event loop share a request.
    if (this.#queue.push(flight) === 1) setImmediate(() => this.#send());
    return flight.answer;
  }

  #send(): void {
    while (this.#queue.length > 0) {
      if (this.outage && (this.#requests > 0 || this.#engine.clock.elapsed() < this.#probe.at))
        return this.#fail(this.#queue.splice(0), this.outage.reason);
      if (this.#requests >= this.#settings.concurrency) return;
      this.#requests++;
      void this.#fetch(this.#queue.splice(0, this.source.batchSize), this.outage !== undefined).then(() => {
        this.#requests--;
        this.#send();
      });
    }
  }

  async #fetch(flights: Flight[], isProbe: boolean): Promise<void> {
    const { clock } = this.#engine;
    const keys = flights.map(({ key }) => key);
    const startedAt = clock.elapsed();
    for (const flight of flights) flight.askedAt = startedAt;
    const limits = { timeoutMs: this.timeoutMs, signal: this.#closing.signal, clock };
    try {
      const values = await withCall(limits, (call) => this.source.fetch(keys, call)).finally(() =>
        this.#count({ requests: 1, keys: keys.length, ms: clock.elapsed() - startedAt }),
      );
      this.#succeed(flights, values);
    } catch (error) {
      if (flights.length > 1 && mayBeOneKey(error)) return this.#fetchHalves(flights, isProbe);
      const reason = mapWords(textOf(error), (words) => clip(this.#engine.secrets.redact(words), LONGEST_REASON));
      this.#noteFailure(reason, isProbe);
      this.#fail(flights, reason);
    }
  }

  /** Singles out a key that the source refuses. If it refuses them all, the breaker ends the search. */
  async #fetchHalves(flights: Flight[], isProbe: boolean): Promise<void> {
    const middle = Math.ceil(flights.length / 2);
    await this.#fetch(flights.slice(0, middle), isProbe);
    if (this.outage) this.#fail(flights.slice(middle), this.outage.reason);
    else await this.#fetch(flights.slice(middle), false);
  }

  #succeed(flights: Flight[], values: Map<string, unknown>): void {
    if (this.outage) this.#engine.log.info({ lookup: this.#name }, 'A look-up is back');
    this.outage = undefined;
    this.#failures = 0;
    this.#hasAnswered = true;
    const until = this.#engine.clock.elapsed() + this.#settings.cache;
    for (const flight of flights) {
      const value = values.get(flight.key) ?? undefined;
      if (this.#land(flight) && this.#settings.cache > 0)
        this.#cache.set(flight.key, { value, askedAt: flight.askedAt, until });
      this.sampleKey = flight.key;
      flight.resolve(value);
    }
  }

  #fail(flights: Flight[], reason: Text): void {
    const error = new RefloatError('lookup_failed', say('error.lookupFailed', { name: this.#name, reason }));
    for (const flight of flights) {
      this.#land(flight);
      flight.reject(error);
    }
  }

  /** False if a later flight has set out for its key. */
  #land(flight: Flight): boolean {
    return this.#flights.get(flight.key) === flight && this.#flights.delete(flight.key);
  }

  #noteFailure(reason: Text, isProbe: boolean): void {
    const { clock, log } = this.#engine;
    this.#count({ failed: 1 });
    if (this.outage ? !isProbe : ++this.#failures < FAILURES_IN_A_ROW) return;
    if (!this.outage) log.warn({ lookup: this.#name }, 'A look-up is down');
    const waitMs = this.outage ? Math.min(LONGEST_PROBE_MS, this.#probe.waitMs * 2) : FIRST_PROBE_MS;
    this.#probe = { at: clock.elapsed() + waitMs, waitMs };
    this.outage = { lookup: this.#name, since: this.outage?.since ?? clock.now(), reason };
  }

  #count(counts: Record<string, number>): void {
    if (this.#closing.signal.aborted) return;
    for (const name in counts) this.#engine.count(`lookup:${this.#name}`, name, counts[name]);
  }
}
