import { honouredWaitMs } from '../core/backoff.ts';
import { textOf } from '../core/errors.ts';
import { apiGate } from '../core/gate.ts';
import { retryAfterMs } from '../core/http-outcome.ts';
import { because, OutcomeError } from '../core/outcome.ts';
import type { HttpReply } from '../core/ports/http.ts';
import type { Call } from '../core/ports/runtime.ts';
import { say, type Text } from '../core/sentences/index.ts';
import type { Rate } from '../core/units.ts';
import type { Engine } from '../engine/model.ts';
import { sleep } from '../io/clock.ts';

function notSent(why: Text): OutcomeError {
  return new OutcomeError({ kind: 'unavailable', ...because(why) });
}

/** An API's `rateLimit`, and the pauses that it asks for, kept in the store for all machines. */
export class SharedLimit {
  readonly #engine: Pick<Engine, 'store' | 'clock'>;
  readonly #api: string;
  readonly #rate: Rate;

  constructor(engine: Pick<Engine, 'store' | 'clock'>, api: string, rate: Rate) {
    this.#engine = engine;
    this.#api = api;
    this.#rate = rate;
  }

  /** Waits until one request may go. That wait does not count toward the call's timeout. */
  async takeTurn(destination: string | undefined, call: Call | undefined): Promise<void> {
    const { store, clock } = this.#engine;
    const api = this.#api;
    const fail = (error: unknown): never => {
      throw notSent(say('api.noTurn', { api, why: textOf(error) }));
    };
    const { waitMs, isPaused } = await store.reserveAtApi(apiGate(api), this.#rate, destination).catch(fail);
    if (isPaused) {
      const why = because(say('api.paused', { api, ms: waitMs }));
      throw new OutcomeError({ kind: 'unavailable', ...why, status: 429, retryAfterMs: waitMs });
    }
    if (waitMs > 0) {
      call?.allowMore?.(waitMs);
      const endSpan = call?.begin(`rate-limit:${api}`);
      await sleep(clock, waitMs, call?.signal, 'awaited').finally(endSpan).catch(fail);
    }
    if ((await call?.maySend?.()) === false) throw notSent(say('api.stoppedWaiting', { api }));
  }

  /** After a 429: what one request was told holds for all. */
  async heed(reply: HttpReply): Promise<void> {
    const { store, clock } = this.#engine;
    const askedMs = retryAfterMs(reply.headers['retry-after'], clock.now());
    const ms = honouredWaitMs({ status: reply.status, retryAfterMs: askedMs });
    // If this is lost, the next request is told again.
    if (ms > 0) await store.pauseGate(apiGate(this.#api), ms).catch(() => {});
  }
}
