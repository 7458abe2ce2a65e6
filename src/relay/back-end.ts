import { type Body, type Headers, bodySize } from '../core/body.ts';
import { type Outcome, OutcomeError } from '../core/outcome.ts';
import type { HttpReply } from '../core/ports/http.ts';
import type { Call, Notes } from '../core/ports/runtime.ts';
import type { Engine } from '../engine/model.ts';
import { TimeoutError } from '../io/call.ts';
import { noteGarbage } from '../io/garbage.ts';
import { type Credentials, credentialsOf } from '../io/http-auth.ts';
import { type Batch, TARGET, protocolOf } from './envelope.ts';
import type { Relay } from './options.ts';
import { probe } from './probe.ts';
import { outcomeOf } from './verdict.ts';

const MAX_REPLY_BYTES = 64 * 1024;
const MOST_NOTED = 1000;
/** How the front pages of VictoriaMetrics and of its cluster's intake name themselves. */
const VICTORIA_METRICS = /Single-node VictoriaMetrics|vminsert/;

/** The requests that a relay makes, and what it has learned from their answers. */
export class BackEnd {
  readonly #engine: Engine;
  readonly #relay: Relay;
  readonly #base: string;
  readonly #credentials: Credentials;
  /** The paths that it has taken data at. */
  readonly #notes: Notes;
  readonly #noted = new Set<string>();
  /** Undefined until it has given cause to ask. */
  #isVictoriaMetrics: boolean | undefined;

  constructor(engine: Engine, relay: Relay) {
    this.#engine = engine;
    this.#relay = relay;
    const url = new URL(relay.to);
    this.#base = url.origin + url.pathname.replace(/\/+$/, '');
    const context = engine.contextFor(`destination:${relay.flow}`, { timeoutMs: relay.timeout, connections: 1 });
    this.#credentials = credentialsOf(relay.auth, url, context);
    this.#notes = context.notes;
  }

  /** It is known to store a series' samples in whatever order they come. */
  get takesAnyOrder(): boolean {
    return this.#isVictoriaMetrics === true;
  }

  async send(batch: Omit<Batch, 'id'>, call: Call, timeoutMs = this.#relay.timeout): Promise<Outcome> {
    const { headers, body } = batch;
    // A collection is best made while the back end is at work.
    setTimeout(noteGarbage, 1, bodySize(body)).unref();
    let reply: HttpReply;
    try {
      reply = await this.#request(headers, body, call, timeoutMs);
    } catch (error) {
      if (!(error instanceof OutcomeError)) throw error;
      if (error.cause instanceof TimeoutError) this.#engine.count(this.#relay.flow, 'timeouts');
      return error.outcome;
    }
    const outcome = outcomeOf(protocolOf(batch), reply, this.#engine.clock.now());
    if (outcome.kind === 'done') {
      this.#noteWorking(headers[TARGET] ?? '');
      await this.#recognise(reply, call);
    }
    return outcome;
  }

  /** Whether the back end itself, and not just a gateway before it, answers a GET where this batch goes. */
  async isThere({ headers }: Batch, call: Call, timeoutMs: number): Promise<boolean> {
    const reply = await this.#request(headers, undefined, call, timeoutMs).catch(() => undefined);
    return reply !== undefined && reply.status < 500;
  }

  async hasTakenDataAt(target: string): Promise<boolean> {
    return (await this.#notes.get(target)) === true;
  }

  checkConnection(call: Call): Promise<void> {
    return probe(async (path) => {
      const reply = await this.#request({ [TARGET]: path }, undefined, call);
      return outcomeOf(undefined, reply, this.#engine.clock.now());
    });
  }

  /** Without a body it is a GET. */
  #request(stored: Readonly<Headers>, body: Body | undefined, call: Call, timeoutMs = this.#relay.timeout) {
    const { [TARGET]: target = '', ...sent } = stored;
    const headers = { ...this.#relay.headers, ...sent, ...this.#credentials.headers };
    const request = { url: this.#base + target, headers, body, timeoutMs, maxReplyBytes: MAX_REPLY_BYTES };
    return this.#credentials.http.request(request, call);
  }

  #noteWorking(target: string): void {
    if (this.#noted.has(target) || this.#noted.size >= MOST_NOTED) return;
    this.#noted.add(target);
    this.#notes.set(target, true).catch(() => this.#noted.delete(target));
  }

  /** VictoriaMetrics names its host in every answer. So does its proxy, which can stand before anything. */
  async #recognise({ headers }: HttpReply, call: Call): Promise<void> {
    if (headers['x-server-hostname'] === undefined) this.#isVictoriaMetrics = undefined;
    else if (this.#isVictoriaMetrics === undefined && this.#relay.merge) {
      const page = await this.#request({ [TARGET]: '/' }, undefined, call).catch(() => undefined);
      this.#isVictoriaMetrics = page && page.status === 200 && VICTORIA_METRICS.test(page.body.toString());
    }
  }
}
