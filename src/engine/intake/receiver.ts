import { setImmediate as nextTurn } from 'node:timers/promises';
import { bodyBytes, toBody, type Headers } from '../../core/body.ts';
import { unpack } from '../../core/content.ts';
import { codeOf, messageOf, textOf } from '../../core/errors.ts';
import { isCredentialParameter } from '../../core/event-headers.ts';
import { reasonOf } from '../../core/outcome.ts';
import type { Incoming, Verification } from '../../core/ports/sender.ts';
import { filterQuery, QUERY_HEADER } from '../../core/query.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import { forged, MISMATCH } from '../../core/signature.ts';
import { formatSize } from '../../core/units.ts';
import { eventOfBytes, type Event } from './entries.ts';
import type { Engine, Flow, Source } from '../model.ts';
import { growthIn, storeFromSource } from './fan-out.ts';
import { RefusalLog, type Refusal } from './refusals.ts';
import { watchSenderErrors } from './sender-errors.ts';
import { eventsOf } from './sender-events.ts';
import type { Workroom } from './workroom.ts';

/** An answer for whatever HTTP server is in front. The body is JSON unless `headers` say otherwise. */
export interface HttpAnswer {
  status: number;
  body: string;
  headers?: Headers | undefined;
}

export function refuse(status: number, error: string, headers?: Headers): HttpAnswer {
  return { status, body: JSON.stringify({ error }), headers };
}

const NO_WEBHOOKS = forged('This source takes no webhooks.');
const ACCEPTED: HttpAnswer = { status: 200, body: '{"accepted":true}' };
const DUPLICATE: HttpAnswer = { status: 200, body: '{"accepted":true,"duplicate":true}' };
export const CANNOT_STORE = refuse(503, 'It could not be stored. Send it again.', { 'retry-after': '30' });

/** Takes the requests of one source, callback or relay. */
export interface Receiver {
  readonly maxBodyBytes: number;
  /** `hungUp` is given only on a route whose requests wait. */
  receive(request: Incoming, hungUp?: AbortSignal): Promise<HttpAnswer>;
  tooLarge(): HttpAnswer;
}

interface Checked {
  verdict: Verification;
  /** Of the body once it is unpacked. */
  size: number;
}

/** The body unpacked, or as it is if that fails: an authentic event is never refused for its content. */
function unpackedWithin(limit: number, { body, headers }: Incoming): Buffer | 'tooLarge' {
  try {
    return bodyBytes(unpack(body, { 'content-encoding': String(headers['content-encoding']) }, limit));
  } catch (error) {
    return codeOf(error) === 'ERR_BUFFER_TOO_LARGE' ? 'tooLarge' : body;
  }
}

export function createReceiver(engine: Engine, source: Source, flows: Flow[], workroom: Workroom): Receiver {
  const { sender, maxBodyBytes, name } = source;
  const scope = `source:${name}`;
  const growth = growthIn(flows);
  const refusals = new RefusalLog(engine, name);
  const isSenderError = watchSenderErrors(engine, source);
  const ownAnswer = sender?.answer && { status: 200, ...sender.answer };
  let quietUntil = 0;
  let unpackingTurn = Promise.resolve();

  /** At most a line a second, however many requests are refused. */
  function complain(reason: string, message: string): void {
    if (engine.clock.elapsed() < quietUntil) return;
    quietUntil = engine.clock.elapsed() + 1000;
    engine.log.warn({ source: name, reason }, message);
  }

  function countRefusal(kind: Refusal['kind'], reason: Text): void {
    engine.count(scope, kind);
    refusals.add(kind, reason);
  }

  function tooLarge(): HttpAnswer {
    countRefusal('tooLarge', say('inbox.tooLarge', { size: formatSize(maxBodyBytes) }));
    complain(`over ${formatSize(maxBodyBytes)}`, 'A webhook was refused for its size');
    return refuse(413, `The body is larger than ${formatSize(maxBodyBytes)}.`);
  }

  function withQuery(headers: Headers, query: string): Headers {
    if (query === '' && !(QUERY_HEADER in headers)) return headers;
    const { [QUERY_HEADER]: claimed, ...own } = headers;
    const isKept = (name: string, pair: string) => !isCredentialParameter(name) && engine.secrets.redact(pair) === pair;
    const kept = filterQuery(query, isKept);
    return kept === '' ? own : { ...own, [QUERY_HEADER]: kept };
  }

  /** Some senders sign the bytes that they send, and others sign the content and then compress it. */
  async function verifyPacked(request: Incoming, first: Verification): Promise<Checked | 'tooLarge'> {
    if (first.kind !== 'event' && first !== MISMATCH) return { verdict: first, size: 0 };
    // A few packed bytes can be a lot of work, so other sources get a turn after each.
    await (unpackingTurn = unpackingTurn.then(() => nextTurn()));
    const content = unpackedWithin(maxBodyBytes, request);
    if (content === 'tooLarge') return content;
    const size = content.length;
    if (first !== MISMATCH || content === request.body) return { verdict: first, size };
    const second = sender?.verify({ ...request, body: content }, engine.clock.now()) ?? first;
    // It is stored and forwarded as it came.
    const isUnpacked = second.kind === 'event' && second.body === content;
    return { verdict: isUnpacked ? { ...second, body: request.body } : second, size };
  }

  const storeEvent = (event: Event) => storeFromSource(engine, source, flows, event);

  /** After a failure the sender repeats the whole request, and the events that were stored are then repeats. */
  function storeEvents(request: Event): Promise<boolean> {
    if (!sender?.eventsIn) return storeEvent(request);
    return Promise.all(eventsOf(request, sender.eventsIn).map(storeEvent)).then((known) => known.every(Boolean));
  }

  function greet({ body, headers }: { body?: string; headers?: Headers }): HttpAnswer {
    if (body !== undefined) return { status: 200, body, headers };
    return ownAnswer ?? { status: 200, body: '{}', headers };
  }

  async function store(body: Buffer, headers: Headers, size: number): Promise<HttpAnswer> {
    const room = size * growth;
    const turn = workroom.enter(room);
    if (turn) await turn;
    try {
      const isKnown = await storeEvents(eventOfBytes(toBody(body), headers, 'webhook'));
      engine.count(scope, 'received');
      return ownAnswer ?? (isKnown ? DUPLICATE : ACCEPTED);
    } catch (error) {
      countRefusal('unstored', textOf(error));
      complain(messageOf(error), 'A webhook could not be stored, and was answered 503');
      return CANNOT_STORE;
    } finally {
      workroom.leave(room);
    }
  }

  async function receive(request: Incoming): Promise<HttpAnswer> {
    const first = sender?.verify(request, engine.clock.now()) ?? NO_WEBHOOKS;
    const isPacked = request.headers['content-encoding'] !== undefined;
    const checked = isPacked ? await verifyPacked(request, first) : { verdict: first, size: request.body.length };
    if (checked === 'tooLarge') return tooLarge();
    const { verdict, size } = checked;
    if (verdict.kind === 'handshake') return greet(verdict);
    if (verdict.kind === 'forged') {
      countRefusal('forged', reasonOf(verdict));
      complain(verdict.reason, 'A webhook was refused as not authentic');
      return sender?.refusesSilently ? { status: 401, body: '' } : refuse(401, verdict.reason);
    }
    // It is answered 200, or the sender would disable the webhook as well.
    if (isSenderError?.(verdict.body, verdict.headers)) return { status: 200, body: '{"accepted":false}' };
    return await store(verdict.body, withQuery(verdict.headers, verdict.query ?? request.query), size);
  }

  return { maxBodyBytes, receive, tooLarge };
}
