import { JSON_HEADERS } from '../core/body.ts';
import { messageOf } from '../core/errors.ts';
import { parseJson, stringifyJson } from '../core/json.ts';
import { type Outcome, OutcomeError } from '../core/outcome.ts';
import type { Role } from '../core/ports/connector.ts';
import type { Delivery, Destination } from '../core/ports/destination.ts';
import type { HttpClient, HttpReply } from '../core/ports/http.ts';
import type { Call, Clock } from '../core/ports/runtime.ts';
import type { Product } from '../connectors/channels/product.ts';
import { parseOptions } from '../core/schema.ts';
import { withCall } from '../io/call.ts';
import { sleep, systemClock } from '../io/clock.ts';
import { createHttpClient } from '../io/http.ts';
import { silentLogger } from '../io/log.ts';
import { memoryNotes } from '../io/memory-notes.ts';

/** A connector, and the service (a fake, or a test account) that it writes to. */
export interface ChannelSubject {
  role: Role<Destination>;
  /** As a user would write them. */
  options: unknown;
  /** Every product that the service holds, copies included, read without the connector. */
  stored(): Product[] | Promise<Product[]>;
  /** Makes the service refuse this product. Gives what to send, and some words of the refusal. */
  spoil(product: Product): Spoiled | Promise<Spoiled>;
  /** Ends the tokens in use. A fixed key is refused from then on. */
  expireCredentials?: () => unknown;
  /** Changes a price without the connector. */
  changePrice?: (sku: string, price: number) => unknown;
  /** Added to every product, for a channel that needs more than a name and a price. */
  required?: Partial<Product> & Record<string, unknown>;
  /** Longer waits are cut to this: 2 ms unless set. Raise it for a real service. */
  longestWaitMs?: number;
}

interface Spoiled {
  product: Product;
  words: string;
}

/** Stands between the connector and the service. `position` counts requests from 0. */
export type Fault = (position: number, send: () => Promise<HttpReply>) => Promise<HttpReply>;

const MOST_POLLS = 100;
const MOST_ATTEMPTS = 5;

function hurriedClock(longestWaitMs: number): Clock {
  let skippedMs = 0;
  return {
    now: () => systemClock.now() + skippedMs,
    elapsed: () => systemClock.elapsed() + skippedMs,
    after: (ms, task) =>
      systemClock.after(Math.min(ms, longestWaitMs), () => {
        skippedMs += Math.max(0, ms - longestWaitMs);
        task();
      }),
  };
}

function deliveryOf(product: Product, attempt: number, inDoubt: boolean): Delivery {
  const body = stringifyJson(product);
  const names = { id: attempt, flow: 'contract', key: product.sku, idempotencyKey: product.sku };
  return {
    ...names,
    body,
    headers: JSON_HEADERS,
    attempt,
    inDoubt,
    callbackUrl: undefined,
    payload: () => parseJson(body),
  };
}

const outcomeOf = (error: unknown): Outcome =>
  error instanceof OutcomeError ? error.outcome : { kind: 'doubt', reason: messageOf(error) };

/** Drives a destination as the engine does, with no store. Its notes outlive `restart`. */
export class ChannelRun {
  readonly #subject: ChannelSubject;
  fault: Fault | undefined;
  requests = 0;
  /** Once set, the process is as good as dead: nothing more is sent or noted. */
  isCrashed = false;
  destination!: Destination;
  readonly #notes = memoryNotes();
  readonly #http = createHttpClient();
  readonly #clock: Clock;

  constructor(subject: ChannelSubject) {
    this.#subject = subject;
    this.#clock = hurriedClock(subject.longestWaitMs ?? 2);
  }

  async restart(): Promise<void> {
    await this.destination?.close?.();
    Object.assign(this, { fault: undefined, requests: 0, isCrashed: false });
    const whileAlive = <T>(work: () => Promise<T>) => (this.isCrashed ? Promise.reject(new Error('Crashed')) : work());
    const http: HttpClient = {
      request: (request, call) =>
        whileAlive(() => {
          const position = this.requests++;
          const send = () => this.#http.request(request, call);
          return this.fault ? this.fault(position, send) : send();
        }),
      close: () => Promise.resolve(),
    };
    const { role, options } = this.#subject;
    this.destination = await role.create(parseOptions(role.options, options), {
      name: 'contract',
      baseDir: process.cwd(),
      timeoutMs: 30_000,
      conceal: () => {},
      http,
      clock: this.#clock,
      log: silentLogger,
      notes: { get: (key) => this.#notes.get(key), set: (key, value) => whileAlive(() => this.#notes.set(key, value)) },
    });
  }

  async close(): Promise<void> {
    await this.destination?.close?.();
    await this.#http.close();
  }

  call<T>(work: (call: Call) => Promise<T>): Promise<T> {
    return withCall({ timeoutMs: 60_000 }, work);
  }

  /** One attempt at each product, followed to its end. */
  async attempt(products: readonly Product[], attempt = 1, inDoubt = false): Promise<Outcome[]> {
    const jobs = products.map((product) => deliveryOf(product, attempt, inDoubt));
    const size = this.destination.batchSize ?? 1;
    const outcomes: Outcome[] = [];
    for (let at = 0; at < jobs.length; at += size) outcomes.push(...(await this.#send(jobs.slice(at, at + size))));
    for (const [at, job] of jobs.entries()) outcomes[at] = await this.#follow(job, outcomes[at] as Outcome);
    return outcomes;
  }

  /** Attempts each product until it is done or refused, or the attempts run out. */
  async deliver(products: readonly Product[], inDoubt = false, attempt = 1): Promise<Outcome[]> {
    const outcomes = await this.attempt(products, attempt, inDoubt);
    const isOpen = ({ kind }: Outcome) => kind === 'unavailable' || kind === 'doubt';
    if (attempt === MOST_ATTEMPTS || !outcomes.some(isOpen)) return outcomes;
    await sleep(this.#clock, 10_000 * 2 ** attempt);
    const open = products.filter((_, at) => isOpen(outcomes[at] as Outcome));
    const later = await this.deliver(open, inDoubt || outcomes.some(({ kind }) => kind === 'doubt'), attempt + 1);
    return outcomes.map((outcome) => (isOpen(outcome) ? (later.shift() as Outcome) : outcome));
  }

  async #send(jobs: Delivery[]): Promise<Outcome[]> {
    const { destination } = this;
    const result = await this.call(async (call) =>
      destination.batchSize === undefined
        ? destination.deliver(jobs[0] as Delivery, call)
        : destination.deliverBatch(jobs, call),
    ).catch(outcomeOf);
    if (Array.isArray(result)) return result;
    if (result.kind !== 'invalid' || jobs.length === 1) return jobs.map(() => result);
    const half = Math.ceil(jobs.length / 2);
    return [...(await this.#send(jobs.slice(0, half))), ...(await this.#send(jobs.slice(half)))];
  }

  async #follow(job: Delivery, first: Outcome): Promise<Outcome> {
    let outcome = first;
    for (let polls = 0; outcome.kind === 'accepted' && !this.isCrashed; polls++) {
      const { receipt, pollAfterMs = 1000 } = outcome;
      const poll = this.destination.poll?.bind(this.destination);
      if (!poll || polls === MOST_POLLS) return { kind: 'doubt', reason: 'It was accepted, and never finished.' };
      await sleep(this.#clock, pollAfterMs);
      const answer = await this.call((call) => poll(job, receipt, call)).catch(outcomeOf);
      if (answer.kind !== 'unavailable') outcome = answer;
    }
    return outcome;
  }
}
