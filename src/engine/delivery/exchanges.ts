import { messageOf } from '../../core/errors.ts';
import { MINUTE } from '../../core/units.ts';
import type { ExchangeReply, ExchangeRequest } from '../../store/ops/exchange.ts';
import type { Engine } from '../model.ts';
import type { Lease } from './lease.ts';

const STORE_RETRY_MS = 500;
const LOG_EVERY_MS = MINUTE;

export interface Exchanger {
  /** What to tell the store and ask of it, and what to do with its answer. */
  prepare(turn: number): { request: ExchangeRequest; accept: (reply: ExchangeReply, askedAt: number) => void };
  /** The exchange is over, and another may begin. */
  proceed(): void;
}

/** One dispatcher's exchanges with the store: one at a time, and each repeated until it is answered. */
export class Exchanges {
  readonly #engine: Engine;
  readonly #lease: Lease;
  readonly #exchanger: Exchanger;
  state: 'idle' | 'scheduled' | 'exchanging' = 'idle';
  /** Another is due as soon as this one ends. */
  isWanted = false;
  #turn = 0;
  #timer: { at: number; cancel: () => void } | undefined;
  readonly #listeners: (() => void)[] = [];

  constructor(engine: Engine, lease: Lease, exchanger: Exchanger) {
    this.#engine = engine;
    this.#lease = lease;
    this.#exchanger = exchanger;
  }

  /** In the store's next commit. */
  soon(): void {
    if (this.state === 'exchanging') this.isWanted = true;
    if (this.state !== 'idle') return;
    this.state = 'scheduled';
    this.#engine.store.soon(() => this.state === 'scheduled' && void this.#exchange());
  }

  within(ms: number): void {
    const { clock } = this.#engine;
    const at = clock.elapsed() + ms;
    if (this.#timer && this.#timer.at <= at) return;
    this.#timer?.cancel();
    const cancel = clock.after(ms, () => {
      this.#timer = undefined;
      this.soon();
    });
    this.#timer = { at, cancel };
  }

  /** Resolves after the next answer from the store, or the next failure to get one. */
  next(): Promise<void> {
    return new Promise((resolve) => this.#listeners.push(resolve));
  }

  /** No other will begin. */
  end(): void {
    this.#timer?.cancel();
    this.state = 'exchanging';
    this.#announce();
  }

  #announce(): void {
    for (const listener of this.#listeners.splice(0)) listener();
  }

  async #exchange(): Promise<void> {
    const { store, clock, log } = this.#engine;
    const lease = this.#lease;
    this.state = 'exchanging';
    this.isWanted = false;
    const { request, accept } = this.#exchanger.prepare(++this.#turn);
    const { destination } = request;
    let failures = 0;
    let loggedAt = -Infinity;
    while (request.worker === lease.id && !lease.isOver) {
      const askedAt = clock.elapsed();
      try {
        const reply = await store.exchange(request);
        if (failures > 0) log.info({ destination, failures }, 'The store works again');
        if (!reply.isAlive) lease.lost(request.worker);
        if (request.worker === lease.id) accept(reply, askedAt);
        break;
      } catch (error) {
        // The results are kept until they are saved.
        failures++;
        if (askedAt - loggedAt >= LOG_EVERY_MS) {
          loggedAt = askedAt;
          const unsaved = request.results.length;
          log.error({ destination, reason: messageOf(error), failures, unsaved }, 'The store is failing');
        }
        request.isRepeat = true;
        this.#announce();
        await new Promise<void>((resolve) => clock.after(STORE_RETRY_MS, resolve));
      }
    }
    if (lease.isOver) return;
    this.state = 'idle';
    this.#announce();
    this.#exchanger.proceed();
  }
}
