import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { type Headers, bodyBytes, toBody } from '../core/body.ts';
import { unpack } from '../core/content.ts';
import { codeOf, messageOf } from '../core/errors.ts';
import type { Incoming } from '../core/ports/sender.ts';
import { isSameSecret } from '../core/signature.ts';
import { SECOND, formatSize } from '../core/units.ts';
import type { Engine } from '../engine/model.ts';
import type { HttpAnswer, Receiver } from '../engine/intake/receiver.ts';
import { noteGarbage } from '../io/garbage.ts';
import { TARGET, keptHeaders, presentedToken, targetOf } from './envelope.ts';
import { stampLines, timestampOf } from './influx.ts';
import type { Relay } from './options.ts';
import { type Protocol, objectionTo, protocolAt, refusalOf, successOf } from './protocols.ts';
import { Room } from './room.ts';
import { lostAs, type Refusal } from './status.ts';

export interface Approach {
  /** What follows `/relay/NAME`. */
  path: string;
  isDirectLoopback: boolean;
}

interface TurnedAway {
  status: number;
  why: string;
  counted?: Refusal;
  headers?: Headers;
}

const NO_SUCH_PATH: TurnedAway = {
  status: 404,
  why: 'A relay takes /api/v1/write, /loki/api/v1/push, /v1/metrics, /v1/logs, /v1/traces, /write and /api/v2/write.',
};
// Not 429: Prometheus drops a batch on it unless told otherwise, and every protocol retries a 503.
const TRY_LATER = { status: 503, headers: { 'retry-after': '5' } };
const LOCAL_URL = /^https?:\/\/(localhost|127\.[\d.]+|\[::1\])([:/]|$)/;

/** Senders drop what is answered 4xx, except that vmagent packs its zstd again as snappy. */
function isSentAgain(protocol: Protocol | undefined, sent: Headers, status: number): boolean {
  const isVmagent = sent['content-encoding'] === 'zstd' && protocol?.encodings.includes('snappy') === true;
  return status >= 500 || (status === 415 && isVmagent);
}

/** Takes one relay's requests, and answers each once it is on disk. */
export class RelayReceiver {
  readonly #engine: Engine;
  readonly #relay: Relay;
  readonly #room: Room;
  readonly #maxBodyBytes: number;
  #quietUntil = 0;
  #lastStamp = { ms: 0, count: 0 };

  constructor(engine: Engine, relay: Relay) {
    this.#engine = engine;
    this.#relay = relay;
    this.#room = new Room(engine, relay);
    // A sender that is pushed back tries for ever, so what could never fit gets a final answer.
    this.#maxBodyBytes = Math.min(relay.maxBody, Math.floor(relay.maxSize / 2));
  }

  receiverFor(approach: Approach): Receiver {
    const protocol = protocolAt(approach.path);
    return {
      maxBodyBytes: this.#maxBodyBytes,
      tooLarge: () => this.#refuse(protocol, {}, this.#tooLarge()),
      receive: async (request) => {
        const headers = keptHeaders(request);
        if (!protocol) return this.#refuse(protocol, headers, NO_SUCH_PATH);
        const refusal = this.#checkToken(approach, request) ?? (await this.#take(protocol, approach, request, headers));
        return refusal ? this.#refuse(protocol, headers, refusal) : successOf(protocol, headers);
      },
    };
  }

  #checkToken({ isDirectLoopback }: Approach, request: Incoming): TurnedAway | undefined {
    // A public address for a loopback listener means a tunnel or a proxy, and those may leave no trace in a request.
    const { token, trustLoopback = LOCAL_URL.test(this.#engine.publicUrl) } = this.#relay;
    if (isDirectLoopback && trustLoopback) return undefined;
    const presented = presentedToken(request);
    if (token?.some((each) => isSameSecret(presented, each))) return undefined;
    const why = token
      ? "The relay's token is missing or wrong."
      : 'This relay has no `token`, which is needed on all but a loopback listener with no proxy and no `publicUrl`.';
    return { status: 401, why, counted: 'forged', headers: { 'www-authenticate': 'Basic realm="relay"' } };
  }

  async #take(protocol: Protocol, { path }: Approach, request: Incoming, headers: Headers) {
    if (request.method !== 'POST') return { status: 405, why: 'Use POST.', headers: { allow: 'POST' } };
    const objection = objectionTo(protocol, headers);
    if (objection) return { status: 415, why: objection, counted: 'unsupported' as const };
    let { body } = request;
    if (body.length === 0) return undefined;
    try {
      if (protocol.name === 'Influx') body = await this.#stamp(request, headers);
    } catch (error) {
      if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') return this.#tooLarge();
      return { status: 400, why: `The body cannot be read: ${messageOf(error)}`, counted: 'unsupported' as const };
    }
    if (body.length > this.#maxBodyBytes) return this.#tooLarge();
    return this.#store(body, { ...headers, [TARGET]: targetOf(path, request.query) });
  }

  /** A line with no timestamp would get the time at which it reaches the back end. */
  async #stamp({ body, query }: Incoming, headers: Headers): Promise<Buffer> {
    const ms = Math.floor(this.#engine.clock.now());
    // Points of one series at one time are merged, so requests in the same millisecond get nanoseconds of their own.
    this.#lastStamp = { ms, count: ms === this.#lastStamp.ms ? this.#lastStamp.count + 1 : 0 };
    const nanoseconds = BigInt(ms) * 1_000_000n + BigInt(this.#lastStamp.count);
    const timestamp = timestampOf(nanoseconds, new URLSearchParams(query).get('precision') ?? '');
    const unpacked = unpack(body, headers, this.#relay.maxBody);
    const lines = bodyBytes(unpacked);
    const stamped = stampLines(lines, timestamp);
    if (stamped === lines) return body;
    return unpacked === body ? stamped : promisify(gzip)(stamped);
  }

  async #store(body: Buffer, headers: Headers): Promise<TurnedAway | undefined> {
    const { flow } = this.#relay;
    noteGarbage(body.length);
    const entry = { flow, key: '', origin: 'webhook', body: toBody(body), headers: JSON.stringify(headers) } as const;
    try {
      if (await this.#room.admit(body.length, () => this.#engine.submit([entry]))) return undefined;
      return { ...TRY_LATER, why: 'The relay is full. Send it again later.', counted: 'full' };
    } catch (error) {
      this.#complain(messageOf(error));
      return { ...TRY_LATER, why: 'It could not be stored. Send it again.', counted: 'unstored' };
    }
  }

  #tooLarge(): TurnedAway {
    return { status: 413, why: `The body is larger than ${formatSize(this.#maxBodyBytes)}.`, counted: 'tooLarge' };
  }

  #refuse(protocol: Protocol | undefined, sent: Headers, { status, why, counted, headers }: TurnedAway): HttpAnswer {
    if (counted) this.#engine.count(this.#relay.flow, counted);
    if (counted && !isSentAgain(protocol, sent, status)) this.#engine.count(this.#relay.flow, lostAs(counted));
    this.#complain(why);
    const answer = refusalOf(protocol, sent, status, why);
    return { ...answer, headers: { ...answer.headers, ...headers } };
  }

  /** Collectors retry many times a second, and the log may share the relay's disk. */
  #complain(reason: string): void {
    const { clock, log } = this.#engine;
    if (clock.elapsed() < this.#quietUntil) return;
    this.#quietUntil = clock.elapsed() + 10 * SECOND;
    log.warn({ relay: this.#relay.name, reason }, 'A relay refused a request');
  }
}
