import { bodyBytes, bodyText } from '../core/body.ts';
import { unpack } from '../core/content.ts';
import type { Failure } from '../core/outcome.ts';
import { type Batch, protocolOf } from './envelope.ts';
import { partsOf } from './protobuf.ts';
import { MOST_UNPACKED_BYTES, unpackBlock } from './snappy.ts';

const LOKI_VALIDATION = /\b(entry|entries|streams?|labels?|timestamp|metadata)\b/i;
const LOKI_UNREADABLE = /loghttp\.|unmarshal|snappy|proto:|gzip|EOF/i;
/** Mimir's and Cortex's words for a sample or a series. Mimir's limits on a whole request end in `-size`. */
const SAMPLE_REFUSED = /err-mimir-(?![\w-]*-size\b)|user=\S+: err:/;
const THANOS_CONFLICT = 409;

/** Undefined if the push cannot be read here. */
function lokiEntries({ headers, body }: Batch): number | undefined {
  try {
    const push = unpack(body, headers, MOST_UNPACKED_BYTES);
    if (!headers['content-type']?.includes('json'))
      return partsOf(unpackBlock(bodyBytes(push)), 1).flatMap((stream) => partsOf(stream, 2)).length;
    const { streams } = JSON.parse(bodyText(push)) as { streams: { values: unknown[] }[] };
    return streams.flatMap(({ values }) => values).length;
  } catch {
    return undefined;
  }
}

function lokiKeptSome(batch: Batch, said: string): boolean {
  if (!LOKI_VALIDATION.test(said) || LOKI_UNREADABLE.test(said)) return false;
  const refused = Number(/total ignored: (\d+)/.exec(said)?.[1] ?? 1);
  return (lokiEntries(batch) ?? Infinity) > refused;
}

/** Whether a refusal is of the kind after which the back end keeps what was valid. Prometheus keeps nothing. */
export function isStoredInPart(batch: Batch, { status, reply: said = '' }: Failure): boolean {
  const protocol = protocolOf(batch)?.name;
  if (protocol === 'Influx') return said.includes('partial write');
  if (protocol === 'remote write' && status === THANOS_CONFLICT) return true;
  if (status !== 400) return false;
  return protocol === 'Loki' ? lokiKeptSome(batch, said) : SAMPLE_REFUSED.test(said);
}
