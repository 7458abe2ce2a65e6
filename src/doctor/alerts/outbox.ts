import { messageOf } from '../../core/errors.ts';
import { alertFrom, type Alert, type Notifier } from '../../core/ports/notifier.ts';
import { MINUTE, SECOND } from '../../core/units.ts';
import type { Engine } from '../../engine/model.ts';
import { withCall } from '../../io/call.ts';

const SEND_WITHIN_MS = 10 * SECOND;
const FIRST_WAIT_MS = 4 * SECOND;
const LONGEST_WAIT_MS = MINUTE;

export interface Outgoing extends Alert {
  /** The channels that have yet to take it. */
  channels: string[];
}

/** Hands alerts to the channels, and leaves one that is down alone for a while. */
export class Postman {
  readonly #engine: Engine;
  readonly notifiers: ReadonlyMap<string, Notifier>;
  readonly #resting = new Map<string, { until: number; waitMs: number }>();

  constructor(engine: Engine, notifiers: ReadonlyMap<string, Notifier>) {
    this.#engine = engine;
    this.notifiers = notifiers;
  }

  /** Gives each channel its alerts in order, and returns those still owed. Any but the `fresh` may have arrived before. */
  async send(outbox: Outgoing[], fresh: readonly Outgoing[], signal: AbortSignal): Promise<Outgoing[]> {
    const { clock, log, secrets } = this.#engine;
    const owed = outbox.map((alert) => new Set(alert.channels.filter((name) => this.notifiers.has(name))));
    const deliveries = [...this.notifiers].map(async ([name, notifier]) => {
      const rest = this.#resting.get(name);
      if (rest && clock.elapsed() < rest.until) return;
      try {
        await withCall({ timeoutMs: SEND_WITHIN_MS, signal }, async (call) => {
          for (const [at, alert] of outbox.entries()) {
            if (!owed[at]?.has(name) || call.signal.aborted) continue;
            const sent = alertFrom(this.#engine.name, { ...alert, message: secrets.redact(alert.message) });
            await notifier.send(sent, call, !fresh.includes(alert));
            owed[at].delete(name);
          }
        });
        this.#resting.delete(name);
      } catch (error) {
        const waitMs = rest ? Math.min(LONGEST_WAIT_MS, rest.waitMs * 2) : FIRST_WAIT_MS;
        this.#resting.set(name, { until: clock.elapsed() + waitMs, waitMs });
        if (!rest && !signal.aborted)
          log.warn({ notifier: name, reason: messageOf(error) }, 'An alert was not sent, and will be tried again');
      }
    });
    await Promise.all(deliveries);
    return outbox
      .map((alert, at) => ({ ...alert, channels: [...(owed[at] ?? [])] }))
      .filter(({ channels }) => channels.length > 0);
  }
}
