import type { Headers } from '../core/body.js';
import { RefloatError } from '../core/errors.js';
import type { Outcome } from '../core/outcome.js';

interface EmptyWrite {
  path: string;
  headers: Headers;
  body: Buffer;
}

const REMOTE_WRITE = {
  headers: {
    'content-type': 'application/x-protobuf',
    'content-encoding': 'snappy',
    'x-prometheus-remote-write-version': '0.1.0',
  },
  // A snappy block of no bytes.
  body: Buffer.of(0),
};
const json = (text: string) => ({ headers: { 'content-type': 'application/json' }, body: Buffer.from(text) });

/** The config does not say which protocol a back end speaks. None of these holds any data. */
const EMPTY_WRITES: EmptyWrite[] = [
  ...['/api/v1/write', '/api/v1/push', '/api/v1/receive', '/api/prom/push'].map((path) => ({ path, ...REMOTE_WRITE })),
  { path: '/loki/api/v1/push', ...json('{"streams":[]}') },
  ...['/v1/metrics', '/v1/logs', '/v1/traces'].map((path) => ({ path, ...json('{}') })),
  ...['/api/v2/write', '/write'].map((path) => ({ path, headers: {}, body: Buffer.of() })),
];

/** Throws unless the back end has a write path that lets these credentials in. */
export async function probe(send: (write: EmptyWrite) => Promise<Outcome>): Promise<void> {
  let refusal: string | undefined;
  let wasLetIn = false;
  for (const write of EMPTY_WRITES) {
    const outcome = await send(write);
    if (!('reason' in outcome)) return;
    // Some back ends object to a write that is empty. Loki and Mimir may want a tenant, which senders bring.
    if (outcome.kind === 'invalid' || outcome.reason.includes('no org id')) wasLetIn = true;
    else if (outcome.status !== 404) refusal ??= outcome.reason;
  }
  if (refusal !== undefined) throw new RefloatError('connection_failed', refusal);
  if (wasLetIn) return;
  throw new RefloatError('connection_failed', 'It answers, but has none of the write paths.', {
    hint: 'If its paths have a prefix, put that in `to`.',
  });
}
