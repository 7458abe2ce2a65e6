import { z } from 'zod';
import { headerOf } from '../../core/event-headers.ts';
import { duration } from '../../core/schema.ts';
import { SECOND } from '../../core/units.ts';
import { type Receiver, refuse } from '../intake/receiver.ts';
import type { ConfiguredDestination, Engine } from '../model.ts';

const MOST_BODY_BYTES = 4096;
/** Proxies cut a request that is silent for a minute. */
const LONGEST_WAIT_MS = 30 * SECOND;
const EXPECTED = 'Send JSON such as {"max": 1, "wait": 20}: the most jobs to take, and the seconds to wait for one.';
const WRONG_TOKEN = refuse(401, "Send the destination's token as `Authorization: Bearer TOKEN`.", {
  'www-authenticate': 'Bearer',
});
const NOT_DELIVERING = refuse(503, 'This process is not delivering to that destination now.', { 'retry-after': '1' });

const seconds = z.number().nonnegative();
const pullSchema = z.strictObject({
  max: z.int().positive().default(1),
  wait: z.union([seconds.transform((count) => Math.ceil(count * SECOND)), duration]).default(0),
});

function pullIn(body: Buffer) {
  try {
    return pullSchema.parse(JSON.parse(body.toString() || '{}'));
  } catch {
    return undefined;
  }
}

/** Answers the workers who come to `/pull/DESTINATION`. */
export function createPullReceiver(engine: Engine, { name, connector }: ConfiguredDestination): Receiver {
  return {
    maxBodyBytes: MOST_BODY_BYTES,
    tooLarge: () => refuse(413, EXPECTED),
    async receive(request, hungUp) {
      const token = /^bearer +(.+)/i.exec(headerOf(request, 'authorization') ?? '')?.[1];
      if (token === undefined || !connector.admitsWorker?.(token)) return WRONG_TOKEN;
      if (request.method !== 'POST') return refuse(405, `Use POST. ${EXPECTED}`, { allow: 'POST' });
      const pull = pullIn(request.body);
      if (!pull) return refuse(400, EXPECTED);
      const pulls = engine.pullsAt(name);
      if (!pulls) return NOT_DELIVERING;
      const jobs = await pulls.ask({ max: pull.max, waitMs: Math.min(pull.wait, LONGEST_WAIT_MS), signal: hungUp });
      return { status: 200, body: JSON.stringify({ jobs }) };
    },
  };
}
