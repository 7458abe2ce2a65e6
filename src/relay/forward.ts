import type { Headers } from '../core/body.ts';
import type { Outcome } from '../core/outcome.ts';
import type { Delivery, OneAtATime } from '../core/ports/destination.ts';
import type { Call, Notes } from '../core/ports/runtime.ts';
import { inWords, say } from '../core/sentences/index.ts';
import { MINUTE } from '../core/units.ts';
import { readHeaders } from '../engine/intake/entries.ts';
import type { Engine } from '../engine/model.ts';
import { noteGarbage } from '../io/garbage.ts';
import { type Credentials, credentialsOf } from '../io/http-auth.ts';
import { TARGET } from './envelope.ts';
import type { Relay } from './options.ts';
import { probe } from './probe.ts';
import { type Protocol, protocolAt } from './protocols.ts';
import { mayExceedLokiBurst, outcomeOf } from './verdict.ts';

const MAX_REPLY_BYTES = 64 * 1024;
const MOST_NOTED = 1000;
/** Loki's allowance is full again long before this. */
const THROTTLED_FOR_GOOD_MS = 5 * MINUTE;

export type Batch = Pick<Delivery, 'id' | 'headers' | 'body'>;

/** Where and how the batches with these stored headers are sent. */
interface Route {
  stored: Readonly<Headers>;
  destination: string;
  url: string;
  headers: Readonly<Headers>;
  protocol: Protocol | undefined;
}

export function protocolOf({ headers }: Pick<Batch, 'headers'>): Protocol | undefined {
  return protocolAt(headers[TARGET]?.split('?', 1)[0] ?? '');
}

/** Sends a relay's batches to its back end as they were stored. */
export class Forwarder implements OneAtATime {
  readonly #engine: Engine;
  readonly #relay: Relay;
  readonly #base: string;
  readonly #credentials: Credentials;
  #last: Route | undefined;
  #throttled: { job: number; since: number } | undefined;
  /** The paths that the back end has taken data at. */
  readonly #notes: Notes;
  readonly #noted = new Set<string>();

  constructor(engine: Engine, relay: Relay) {
    this.#engine = engine;
    this.#relay = relay;
    const url = new URL(relay.to);
    this.#base = url.origin + url.pathname.replace(/\/+$/, '');
    const context = engine.contextFor(`destination:${relay.flow}`, { timeoutMs: relay.timeout, connections: 1 });
    this.#credentials = credentialsOf(relay.auth, url, context);
    this.#notes = context.notes;
  }

  async deliver(job: Batch, call: Call): Promise<Outcome> {
    if (job.headers !== this.#last?.stored) this.#last = this.#routeOf(job);
    const { destination } = this.#last;
    const outcome = await this.#send(this.#last, job.body, call);
    noteGarbage(job.body.length);
    if (outcome.kind === 'done' && !this.#noted.has(destination) && this.#noted.size < MOST_NOTED) {
      this.#noted.add(destination);
      this.#notes.set(destination, true).catch(() => this.#noted.delete(destination));
    }
    if (!('reason' in outcome)) return outcome;

    if (this.#isThrottledForGood(job.id, outcome))
      return {
        ...outcome,
        kind: 'invalid',
        reason: inWords(say('relay.reason.overBurst', { reason: outcome.reason })),
      };
    return outcome.status === 404 && (await this.#isStray(destination)) ? { ...outcome, kind: 'invalid' } : outcome;
  }

  checkConnection(call: Call): Promise<void> {
    return probe((path) => this.#send(this.#routeOf({ headers: { [TARGET]: path } }), undefined, call));
  }

  /** Without a body it is a GET. */
  async #send({ url, headers, protocol }: Route, body: Batch['body'] | undefined, call: Call): Promise<Outcome> {
    const reply = await this.#credentials.http.request({ url, headers, body, maxReplyBytes: MAX_REPLY_BYTES }, call);
    return outcomeOf(protocol, reply, this.#engine.clock.now());
  }

  #routeOf(job: Pick<Batch, 'headers'>): Route {
    const { [TARGET]: destination = '', ...sent } = job.headers;
    const headers = { ...this.#relay.headers, ...sent, ...this.#credentials.headers };
    return { stored: job.headers, destination, url: this.#base + destination, headers, protocol: protocolOf(job) };
  }

  /** Loki answers 429 for ever to a push above its burst size, and does not say what that size is. */
  #isThrottledForGood(job: number, outcome: Outcome): boolean {
    const now = this.#engine.clock.elapsed();
    const since = this.#throttled?.job === job ? this.#throttled.since : now;
    this.#throttled = mayExceedLokiBurst(outcome) ? { job, since } : undefined;
    return this.#throttled !== undefined && now - since >= THROTTLED_FOR_GOOD_MS;
  }

  /**
   * A 404 usually means a wrong address or a proxy whose back end is away, and is waited out. But a batch for a path
   * that has never worked must not stand for ever in the way of others.
   */
  async #isStray(destination: string): Promise<boolean> {
    const { store } = this.#engine;
    if (await this.#notes.get(destination)) return false;
    const { items } = await store.listJobs({ flow: this.#relay.flow, limit: 1 });
    const [newest] = await store.payloads(items.map(({ id }) => id));
    return newest !== undefined && readHeaders(newest.headers)[TARGET] !== destination;
  }
}
