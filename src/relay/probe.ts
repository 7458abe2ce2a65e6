import { RefloatError } from '../core/errors.ts';
import type { Outcome } from '../core/outcome.ts';
import { say } from '../core/sentences/index.ts';

/** The config does not say which protocol a back end speaks. */
const WRITE_PATHS = [
  '/api/v1/write',
  '/api/v1/push',
  '/api/v1/receive',
  '/api/prom/push',
  '/loki/api/v1/push',
  '/v1/metrics',
  '/v1/logs',
  '/v1/traces',
  '/api/v2/write',
  '/write',
];

/** Throws unless the back end has a write path at which these credentials are not refused. */
export async function probe(get: (path: string) => Promise<Outcome>): Promise<void> {
  let refusal: string | undefined;
  for (const path of WRITE_PATHS) {
    const outcome = await get(path);
    if (!('reason' in outcome) || outcome.status === 405) return;
    // Loki and Mimir may want a tenant, which senders bring.
    if (outcome.kind === 'invalid' || outcome.reason.includes('no org id')) return;
    if (outcome.status !== 404) refusal ??= outcome.reason;
  }
  if (refusal !== undefined) throw new RefloatError('connection_failed', refusal);
  throw new RefloatError('connection_failed', say('relay.noWritePath'), {
    hint: say('relay.noWritePath.hint'),
  });
}
