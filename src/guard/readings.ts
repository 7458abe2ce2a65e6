import { RefloatError, textOf } from '../core/errors.ts';
import { type Gauge, HOST_SIGNALS, type Reading } from '../core/ports/host.ts';
import type { Call } from '../core/ports/runtime.ts';
import { type Text, say } from '../core/sentences/index.ts';
import { SECOND } from '../core/units.ts';
import { type CallLimits, withCall } from '../io/call.ts';
import type { Policy } from './policy.ts';
import type { State } from './state.ts';

export const READ_TIMEOUT_MS = 10 * SECOND;

export type Readings = Pick<State, 'readings' | 'unknown'>;

function read(gauge: Gauge, signal: string, query: string | undefined, call: Call): Promise<Reading> {
  if (query !== undefined && gauge.query) return gauge.query(query, call);
  const builtIn = HOST_SIGNALS.find((each) => each === signal);
  return builtIn
    ? gauge.read(builtIn, call)
    : Promise.reject(new RefloatError('no_reading', say('guard.queryNeedsPrometheus')));
}

/** Every signal of the policy. One that cannot be read is unknown, never zero. */
export async function takeReadings(gauge: Gauge, policy: Policy, limits: CallLimits): Promise<Readings> {
  const taken: Readings = { readings: {}, unknown: {} };
  const each = [...policy.limits.keys()].map(async (signal) => {
    try {
      const query = policy.queries.get(signal);
      const reading = await withCall({ ...limits, timeoutMs: READ_TIMEOUT_MS }, (call) =>
        read(gauge, signal, query, call),
      );
      const { value } = reading;
      // Thresholds have three decimals, and 90.00000000000001 is not past 90.
      if (Number.isFinite(value)) taken.readings[signal] = { ...reading, value: Number(value.toFixed(3)) };
      else taken.unknown[signal] = say('guard.notANumber', { value: String(value) });
    } catch (error) {
      taken.unknown[signal] = textOf(error);
    }
  });
  await Promise.all(each);
  limits.signal?.throwIfAborted();
  return taken;
}

/** Why a power cut would go unseen. A query is left out, since one that filters has no value in ordinary life. */
export function batteryBlindness(policy: Policy | undefined, { unknown }: Readings): Text | undefined {
  const reason = policy?.queries.has('battery') ? undefined : unknown.battery;
  return reason && say('guard.batteryUnreadable', { reason });
}

/** Why the guard cannot do its job, if so. Many hosts lack a temperature, but none lacks RAM. */
export function blindness({ readings, unknown }: Readings): Text | undefined {
  if (unknown.ram) return say('guard.ramUnreadable', { reason: unknown.ram });
  const [reason] = Object.values(unknown);
  return reason && Object.keys(readings).length === 0 ? say('guard.nothingReadable', { reason }) : undefined;
}
