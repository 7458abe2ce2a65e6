import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { bodyText } from '../../core/body.ts';
import { isRecord } from '../../core/json.ts';
import { clip } from '../../core/key.ts';
import { because, DONE } from '../../core/outcome.ts';
import { readPayload } from '../../core/payload.ts';
import { say } from '../../core/sentences/index.ts';
import { DAY, SECOND } from '../../core/units.ts';
import type { Report } from '../../store/ops/callback.ts';
import type { Engine } from '../model.ts';
import { CANNOT_STORE, type HttpAnswer, type Receiver, refuse } from '../intake/receiver.ts';

declare module '../../store/ops/records.ts' {
  interface RecordKinds {
    secret: string;
  }
}

const MOST_BODY_BYTES = 1024 * 1024;
const EXPECTED =
  'Send {"status": "done"} or "working", "failed" or "retry" with a "reason", or "later" with "after" in seconds.';
const LONGEST_PUT_OFF_MS = 366 * DAY;

function putOff(after: unknown): Report | undefined {
  // A form has only text.
  const putOffMs = typeof after === 'number' || typeof after === 'string' ? Math.ceil(Number(after) * SECOND) : NaN;
  if (!(putOffMs >= 0 && putOffMs <= LONGEST_PUT_OFF_MS)) return undefined;
  return { kind: 'unavailable', putOffMs, ...because(say('pull.putOff', { ms: putOffMs })) };
}

function reportIn(body: Buffer, contentType: string, redact: (text: string) => string): Report | undefined {
  let report: unknown;
  try {
    report = readPayload(bodyText(body), { 'content-type': contentType });
  } catch {
    return undefined;
  }
  if (!isRecord(report)) return undefined;
  const said = clip(redact(typeof report.reason === 'string' ? report.reason : 'no reason was given'), 500);
  if (report.status === 'done') return DONE;
  if (report.status === 'working') return { kind: 'working' };
  if (report.status === 'later') return putOff(report.after);
  if (report.status === 'failed') return { kind: 'invalid', ...because(say('reason.reportedFailure', { said })) };
  return report.status === 'retry' ? { kind: 'doubt', ...because(say('reason.askedForRetry', { said })) } : undefined;
}

/** Addresses at which a destination reports how one try of one job ended. Every process on the store honours them. */
export class Callbacks {
  readonly #engine: Engine;
  readonly #secret: string;

  private constructor(engine: Engine, secret: string) {
    this.#engine = engine;
    this.#secret = secret;
  }

  static async open(engine: Engine): Promise<Callbacks> {
    const read = async () => (await engine.store.getRecords('secret', ['callback']))[0]?.data;
    if (!(await read())) await engine.store.swapRecord('secret', 'callback', 0, randomBytes(32).toString('hex'));
    return new Callbacks(engine, (await read()) as string);
  }

  urlFor(job: number, attempt: number): string {
    return `${this.#engine.publicUrl}/callbacks/${this.#token(job, attempt)}`;
  }

  /** Undefined unless this store signed the token. */
  receiverFor(token: string): Receiver | undefined {
    const [job = 0, attempt = 0] = token.split('.', 2).map(Number);
    const given = Buffer.from(token);
    const expected = Buffer.from(this.#token(job, attempt));
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) return undefined;
    return {
      maxBodyBytes: MOST_BODY_BYTES,
      tooLarge: () => refuse(413, 'The report is too large.'),
      receive: ({ method, body, headers }) =>
        method === 'POST'
          ? this.#report(job, attempt, body, String(headers['content-type']))
          : Promise.resolve(refuse(405, `Use POST. ${EXPECTED}`)),
    };
  }

  async #report(job: number, attempt: number, body: Buffer, contentType: string): Promise<HttpAnswer> {
    const { store, secrets, flows } = this.#engine;
    const report = reportIn(body, contentType, secrets.redact);
    if (!report) return refuse(400, EXPECTED);
    try {
      const applied = await store.callback(job, attempt, report);
      for (const flow of flows.values()) if (flow.destination.hasCallback) this.#engine.wake(flow.name);
      return { status: 200, body: JSON.stringify({ applied }) };
    } catch {
      return CANNOT_STORE;
    }
  }

  #token(job: number, attempt: number): string {
    const subject = `${job}.${attempt}`;
    return `${subject}.${createHmac('sha256', this.#secret).update(subject).digest('base64url').slice(0, 32)}`;
  }
}
