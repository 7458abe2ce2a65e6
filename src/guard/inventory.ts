import { RefloatError, textOf } from '../core/errors.ts';
import type { Service, Switch } from '../core/ports/host.ts';
import { type Text, paragraph, say } from '../core/sentences/index.ts';
import { SECOND } from '../core/units.ts';
import { type CallLimits, withCall } from '../io/call.ts';
import { splitName } from './names.ts';

const LOOK_UP_TIMEOUT_MS = 15 * SECOND;
/** Longer than Proxmox and systemd wait before they kill a service. */
const TURN_TIMEOUT_MS = 120 * SECOND;

export type Sighting =
  | { kind: 'found'; place: string; service: Service }
  | { kind: 'missing' }
  /** A switch that could have it did not answer. */
  | { kind: 'unknown'; reason: Text };
export type Found = Extract<Sighting, { kind: 'found' }>;

/** The services behind all configured switches. */
export class Inventory {
  readonly #switches: ReadonlyMap<string, Switch>;
  readonly #limits: Pick<CallLimits, 'signal' | 'clock'>;

  constructor(switches: ReadonlyMap<string, Switch>, limits: Pick<CallLimits, 'signal' | 'clock'> = {}) {
    this.#switches = switches;
    this.#limits = limits;
  }

  async find(listedAs: string, place = splitName(listedAs).place): Promise<Sighting> {
    const { name } = splitName(listedAs);
    const asked = [...this.#switches].filter(([each]) => each === (place ?? each));
    const reasons = new Map<string, Text>();
    const answers = asked.map(async ([place, host]) => {
      try {
        const services = await withCall({ ...this.#limits, timeoutMs: LOOK_UP_TIMEOUT_MS }, (call) =>
          host.find(name, call),
        );
        return services.map((service): Found => ({ kind: 'found', place, service }));
      } catch (error) {
        reasons.set(place, say('guard.about', { subject: place, reason: textOf(error) }));
        return [];
      }
    });
    const matches = (await Promise.all(answers)).flat();
    this.#limits.signal?.throwIfAborted();

    const [first] = matches;
    if (!first && reasons.size === 0) return { kind: 'missing' };
    if (!first) return { kind: 'unknown', reason: paragraph(...asked.map(([place]) => reasons.get(place))) };
    if (matches.length === 1) return first;
    const refusal = say('guard.ambiguous', { places: matches.map(({ place }) => place) });
    const isRunning = matches.some(({ service }) => service.isRunning);
    const refuse = () => Promise.reject(new RefloatError('task_failed', refusal));
    return { ...first, service: { isRunning, refusal, stop: refuse, start: refuse } };
  }

  /** Stops or starts a service, then looks again. Gives the reason if it is not as wanted. */
  async turn(listedAs: string, { place, service }: Found, action: 'stop' | 'start'): Promise<Text | undefined> {
    const complaint = await withCall({ ...this.#limits, timeoutMs: TURN_TIMEOUT_MS }, (call) =>
      service[action](call),
    ).then(() => undefined, textOf);
    const after = await this.find(listedAs, place);
    if (after.kind === 'unknown') return complaint ?? say('guard.unconfirmed', { reason: after.reason });
    const isRunning = after.kind === 'found' && after.service.isRunning;
    if (isRunning === (action === 'start')) return undefined;
    return complaint ?? say(isRunning ? 'guard.stillRunning' : 'guard.didNotStayUp');
  }

  async close(): Promise<void> {
    for (const host of this.#switches.values()) await host.close?.();
  }
}
