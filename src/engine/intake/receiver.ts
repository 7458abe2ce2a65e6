import { setImmediate as nextTurn } from 'node:timers/promises';
import { bodyBytes, toBody, type Headers } from '../../core/body.ts';
import { unpack } from '../../core/content.ts';
import { codeOf, messageOf } from '../../core/errors.ts';
import { isCredentialParameter } from '../../core/event-headers.ts';
import type { Entry } from '../../core/job.ts';
import type { Incoming, Verification } from '../../core/ports/sender.ts';
import { filterQuery, QUERY_HEADER } from '../../core/query.ts';
import { forged, MISMATCH } from '../../core/signature.ts';
import { formatSize } from '../../core/units.ts';
import { entriesFor, eventOfBytes } from './entries.ts';
import type { Engine, Flow, Source } from '../model.ts';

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
  receive(request: Incoming): Promise<HttpAnswer>;
  tooLarge(): HttpAnswer;
}

/** The body unpacked, or as it is if that fails: an authentic event is never refused for its content. */
function unpackedWithin(limit: number, { body, headers }: Incoming): Buffer | 'tooLarge' {
  try {
    return bodyBytes(unpack(body, { 'content-encoding': String(headers['content-encoding']) }, limit));
  } catch (error) {
    return codeOf(error) === 'ERR_BUFFER_TOO_LARGE' ? 'tooLarge' : body;
  }
}

export function createReceiver(engine: Engine, source: Source, flows: Flow[]): Receiver {
  const { sender, maxBodyBytes, name } = source;
  const scope = `source:${name}`;
  let quietUntil = 0;
  let unpackingTurn = Promise.resolve();

  /** At most a line a second, however many requests are refused. */
  function complain(reason: string, message: string): void {
    if (engine.clock.elapsed() < quietUntil) return;
    quietUntil = engine.clock.elapsed() + 1000;
    engine.log.warn({ source: name, reason }, message);
  }

  function tooLarge(): HttpAnswer {
    engine.count(scope, 'tooLarge');
    complain(`over ${formatSize(maxBodyBytes)}`, 'A webhook was refused for its size');
    return refuse(413, `The body is larger than ${formatSize(maxBodyBytes)}.`);
  }

  /** Apart from `receive`, so that the parsed body is let go before the wait for the disk. */
  function entriesOf(body: Buffer, headers: Headers): Entry[] | Promise<Entry[]> {
    const event = eventOfBytes(toBody(body), headers, 'webhook');
    if (flows.length === 1) return entriesFor(flows[0] as Flow, event);
    return Promise.all(flows.map(async (flow) => entriesFor(flow, event))).then((lists) => lists.flat());
  }

  function withQuery(headers: Headers, query: string): Headers {
    if (query === '' && !(QUERY_HEADER in headers)) return headers;
    const { [QUERY_HEADER]: claimed, ...own } = headers;
    const isKept = (name: string, pair: string) => !isCredentialParameter(name) && engine.secrets.redact(pair) === pair;
    const kept = filterQuery(query, isKept);
    return kept === '' ? own : { ...own, [QUERY_HEADER]: kept };
  }

  /** Some senders sign the bytes that they send, and others sign the content and then compress it. */
  async function verifyPacked(request: Incoming, first: Verification): Promise<Verification | 'tooLarge'> {
    if (first.kind !== 'event' && first !== MISMATCH) return first;
    // A few packed bytes can be a lot of work, so other sources get a turn after each.
    await (unpackingTurn = unpackingTurn.then(() => nextTurn()));
    const content = unpackedWithin(maxBodyBytes, request);
    if (content === 'tooLarge') return content;
    if (first !== MISMATCH || content === request.body) return first;
    const second = sender?.verify({ ...request, body: content }, engine.clock.now()) ?? first;
    // It is stored and forwarded as it came.
    return second.kind === 'event' && second.body === content ? { ...second, body: request.body } : second;
  }

  async function receive(request: Incoming): Promise<HttpAnswer> {
    let verdict: Verification | 'tooLarge' = sender?.verify(request, engine.clock.now()) ?? NO_WEBHOOKS;
    if (request.headers['content-encoding']) verdict = await verifyPacked(request, verdict);
    if (verdict === 'tooLarge') return tooLarge();
    if (verdict.kind === 'handshake') return { status: 200, body: '{}', headers: verdict.headers };
    if (verdict.kind === 'forged') {
      engine.count(scope, 'forged');
      complain(verdict.reason, 'A webhook was refused as not authentic');
      return refuse(401, verdict.reason);
    }
    const { body } = verdict;
    const headers = withQuery(verdict.headers, verdict.query ?? request.query);

    let entries = entriesOf(body, headers);
    if (entries instanceof Promise) entries = await entries;
    try {
      const admissions = await engine.submit(entries);
      engine.count(scope, 'received');
      return admissions.every(({ status }) => status === 'duplicate' || status === 'conflict') ? DUPLICATE : ACCEPTED;
    } catch (error) {
      engine.count(scope, 'unstored');
      complain(messageOf(error), 'A webhook could not be stored, and was answered 503');
      return CANNOT_STORE;
    }
  }

  return { maxBodyBytes, receive, tooLarge };
}
