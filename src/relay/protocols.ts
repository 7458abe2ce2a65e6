import type { Headers } from '../core/body.ts';
import { type HttpAnswer, refuse } from '../engine/intake/receiver.ts';
import { protobufStatus } from './otlp.ts';

export interface Protocol {
  name: 'remote write' | 'Loki' | 'OTLP' | 'Influx';
  /** How its write paths end. */
  path: RegExp;
  /** The content encodings that every back end of it reads. */
  encodings: string[];
  /** Why a back end might take such a request and store nothing. */
  objection?(headers: Headers): string | undefined;
}

const PROTOBUF = { 'content-type': 'application/x-protobuf' };
const isJson = (headers: Headers) => /^application\/json\b/i.test(headers['content-type'] ?? '');
const isProtobuf = (headers: Headers) => /^application\/x-protobuf\b/i.test(headers['content-type'] ?? '');

/** The first whose path matches is the one. */
const PROTOCOLS: Protocol[] = [
  { name: 'Loki', path: /\/loki\/api\/v1\/push$/, encodings: ['snappy', 'gzip', 'deflate'] },
  {
    name: 'remote write',
    path: /\/api\/(v1\/(write|push|receive)|prom\/push)$/,
    // vmagent starts with zstd, and changes to snappy when it is answered 415.
    encodings: ['snappy'],
    objection(headers) {
      const message = /proto="?([\w.]+)/i.exec(headers['content-type'] ?? '')?.[1] ?? 'prometheus.WriteRequest';
      return message !== 'prometheus.WriteRequest' || headers['x-prometheus-remote-write-version']?.startsWith('2')
        ? 'Only remote write 1.0 is relayed, because many back ends answer 2.0 with success and store nothing. Set protobuf_message to prometheus.WriteRequest.'
        : undefined;
    },
  },
  {
    name: 'OTLP',
    path: /\/v1\/(metrics|logs|traces)$/,
    encodings: ['gzip'],
    objection: (headers) =>
      isJson(headers) || isProtobuf(headers) ? undefined : 'OTLP is application/x-protobuf or application/json.',
  },
  { name: 'Influx', path: /\/write$/, encodings: ['gzip'] },
];

/** No dot segments and no escapes, so that the back end's credentials reach its write paths alone. */
const PLAIN_PATH = /^(\/[\w:-][\w:.-]*)+$/;

export function protocolAt(path: string): Protocol | undefined {
  return PLAIN_PATH.test(path) ? PROTOCOLS.find((protocol) => protocol.path.test(path)) : undefined;
}

/** Why a request cannot be relayed, if it cannot. Once it is acknowledged, its sender can no longer be told. */
export function objectionTo(protocol: Protocol, headers: Headers): string | undefined {
  const encoding = headers['content-encoding']?.toLowerCase();
  if (!encoding || encoding === 'identity' || protocol.encodings.includes(encoding))
    return protocol.objection?.(headers);
  return `The Content-Encoding of ${protocol.name} must be ${protocol.encodings.join(' or ')}, or none.`;
}

const NO_CONTENT: HttpAnswer = { status: 204, body: '' };

export function successOf(protocol: Protocol, headers: Headers): HttpAnswer {
  if (protocol.name !== 'OTLP') return NO_CONTENT;
  return isJson(headers) ? { status: 200, body: '{}' } : { status: 200, body: '', headers: PROTOBUF };
}

export function refusalOf(protocol: Protocol | undefined, headers: Headers, status: number, why: string): HttpAnswer {
  if (protocol?.name !== 'OTLP') return refuse(status, why);
  return isProtobuf(headers)
    ? { status, body: protobufStatus(why), headers: PROTOBUF }
    : { status, body: JSON.stringify({ message: why }) };
}
