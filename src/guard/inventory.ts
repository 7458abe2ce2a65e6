import { messageOf } from '../core/errors.ts';
import type { Service, Switch } from '../core/ports/host.ts';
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
  | { kind: 'unknown'; reason: string };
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
    const reasons: string[] = [];
    const answers = asked.map(async ([place, host]) => {
      try {
        const services = await withCall({ ...this.#limits, timeoutMs: LOOK_UP_TIMEOUT_MS }, (call) =>
          host.find(name, call),
        );
        return services.map((service): Found => ({ kind: 'found', place, service }));
      } catch (error) {
        reasons.push(`${place}: ${messageOf(error)}`);
        return [];
      }
    });
    const matches = (await Promise.all(answers)).flat();
    this.#limits.signal?.throwIfAborted();

    const [first] = matches;
    if (!first) return reasons.length > 0 ? { kind: 'unknown', reason: reasons.sort().join(' ') } : { kind: 'missing' };
    if (matches.length === 1) return first;
    const refusal = `${matches.length} services have this name (${matches.map(({ place }) => place).join(', ')})`;
    const isRunning = matches.some(({ service }) => service.isRunning);
    const refuse = () => Promise.reject(new Error(refusal));
    return { ...first, service: { isRunning, refusal, stop: refuse, start: refuse } };
  }

  /** Stops or starts a service, then looks again. Gives the reason if it is not as wanted. */
  async turn(listedAs: string, { place, service }: Found, action: 'stop' | 'start'): Promise<string | undefined> {
    const complaint = await withCall({ ...this.#limits, timeoutMs: TURN_TIMEOUT_MS }, (call) =>
      service[action](call),
    ).then(() => undefined, messageOf);
    const after = await this.find(listedAs, place);
    if (after.kind === 'unknown') return complaint ?? `it could not be confirmed (${after.reason})`;
    const isRunning = after.kind === 'found' && after.service.isRunning;
    if (isRunning === (action === 'start')) return undefined;
    return complaint ?? (isRunning ? 'it is still running' : 'it did not stay up');
  }

  async close(): Promise<void> {
    for (const host of this.#switches.values()) await host.close?.();
  }
}
