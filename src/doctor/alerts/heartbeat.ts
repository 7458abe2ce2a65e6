import { z } from 'zod';
import { messageOf } from '../../core/errors.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import { httpUrl, parseOptions, positiveDuration } from '../../core/schema.ts';
import { SECOND } from '../../core/units.ts';
import { withCall } from '../../io/call.ts';

const PING_WITHIN_MS = 5 * SECOND;

export const options = z.preprocess(
  (given) => (typeof given === 'string' ? { url: given } : given),
  z.strictObject({ url: httpUrl, every: positiveDuration.prefault('1m') }),
);

/** Returns a function to call whenever all is well. It pings the outside monitor if that is due. */
export function createHeartbeat(given: unknown, context: ConnectorContext) {
  const { url, every } = parseOptions(options, given, ['alerts', 'heartbeat']);
  const { http, clock, log } = context;
  // Whoever knows the address can keep the monitor quiet.
  context.conceal(url);
  let dueAt = -Infinity;
  let isFailing = false;
  return async (signal: AbortSignal): Promise<void> => {
    if (clock.elapsed() < dueAt) return;
    dueAt = clock.elapsed() + every;
    try {
      const { status } = await withCall({ timeoutMs: PING_WITHIN_MS, signal }, (call) => http.request({ url }, call));
      if (status >= 300) throw new Error(`HTTP ${status}`);
      isFailing = false;
    } catch (error) {
      if (!isFailing && !signal.aborted) log.warn({ reason: messageOf(error) }, 'The heartbeat was not taken');
      // One early retry, so that a lost ping does not raise the outside alarm.
      if (!isFailing) dueAt = -Infinity;
      isFailing = true;
    }
  };
}
