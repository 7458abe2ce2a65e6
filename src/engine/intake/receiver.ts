import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Headers, toBody } from '../../core/body.ts';
import { unpack } from '../../core/content.ts';
import { codeOf, messageOf } from '../../core/errors.ts';
import type { Entry } from '../../core/job.ts';
import type { Incoming } from '../../core/ports/sender.ts';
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

const ACCEPTED: HttpAnswer = { status: 200, body: '{"accepted":true}' };
const DUPLICATE: HttpAnswer = { status: 200, body: '{"accepted":true,"duplicate":true}' };
export const CANNOT_STORE = refuse(503, 'It could not be stored. Send it again.', { 'retry-after': '30' });

/** Takes the requests of one source, callback or relay. */
export interface Receiver {
  readonly maxBodyBytes: number;
  receive(request: Incoming): Promise<HttpAnswer>;
  tooLarge(): HttpAnswer;
}

function unpacksPastLimit(body: Buffer, headers: Headers, limit: number): boolean {
  try {
    unpack(body, headers, limit);
    return false;
  } catch (error) {
    // Anything else is wrong with its content, for which an authentic event is never refused.
    return codeOf(error) === 'ERR_BUFFER_TOO_LARGE';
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

  async function receive(request: Incoming): Promise<HttpAnswer> {
    const verdict = sender?.verify(request, engine.clock.now());
    if (verdict?.kind === 'handshake') return { status: 200, body: '{}', headers: verdict.headers };
    if (verdict?.kind !== 'event') {
      engine.count(scope, 'forged');
      complain(verdict?.reason ?? '', 'A webhook was refused as not authentic');
      return refuse(401, verdict?.reason ?? 'This source takes no webhooks.');
    }
    const { body, headers } = verdict;
    if (headers['content-encoding']) {
      // A few packed bytes can be a lot of work, so other sources get a turn after each.
      await (unpackingTurn = unpackingTurn.then(() => nextTurn()));
      if (unpacksPastLimit(body, headers, maxBodyBytes)) return tooLarge();
    }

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
