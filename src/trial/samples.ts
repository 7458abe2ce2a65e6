// Where the events of a trial come from: values, a file or the store.
import { type Headers, JSON_HEADERS } from '../core/body.ts';
import { RefloatError } from '../core/errors.ts';
import { QUERY_HEADER } from '../core/query.ts';
import { say, type Text } from '../core/sentences/index.ts';
import { eventOfBytes, eventOfJob, eventOfValue, type Event } from '../engine/intake/entries.ts';
import { keyFieldsOf } from '../engine/key-fields.ts';
import type { Engine, Flow } from '../engine/model.ts';
import type { FileOptions } from '../io/files/index.ts';
import { INBOX_PREFIX } from '../store/ops/inbox.ts';
import { keptPages } from './inbox.ts';

export interface Sample {
  event: Event;
  place: Text;
  /** Set for a stored job of the flow that is tried. */
  job?: number | undefined;
}

/** What a sender would bring beside the body. */
export interface Envelope {
  headers?: Headers | undefined;
  /** Such as `shop=north`. */
  query?: string | undefined;
}

export type Samples =
  | ({ payloads: Iterable<unknown> } & Envelope)
  /** One body as a sender would post it. */
  | ({ text: string } & Envelope)
  | ({ file: string; format?: FileOptions | undefined } & Envelope)
  /** A stored job of any flow, or an event that a source has kept. */
  | { job: number }
  /** All that the flow's source has kept. */
  | { kept: true };

function headersOf({ headers, query }: Envelope): Readonly<Headers> {
  if (!headers && !query) return JSON_HEADERS;
  const named = Object.entries(headers ?? {}).map(([name, value]) => [name.toLowerCase(), value] as const);
  return { ...Object.fromEntries(named), ...(query && { [QUERY_HEADER]: query.replace(/^\?/, '') }) };
}

async function storedEvent({ store }: Engine, id: number): Promise<Event & { flow: string; ownKey: string }> {
  const ids = Number.isSafeInteger(id) ? [id] : [];
  const [[job], [payload]] = await Promise.all([store.jobsById(ids), store.payloads(ids)]);
  if (!job || !payload)
    throw new RefloatError('unknown_job', say('error.unknownJob', { id }), { hint: say('error.unknownJob.hint') });
  if (payload.body === null) throw new RefloatError('payload_gone', say('try.payloadGone', { id }));
  return { ...eventOfJob({ ...payload, body: payload.body }), flow: job.flow, ownKey: job.key };
}

async function storedSample(engine: Engine, flow: Flow, id: number): Promise<Sample> {
  const { flow: storedIn, ownKey, ...event } = await storedEvent(engine, id);
  const isOwn = storedIn === flow.name;
  if (isOwn && flow.key === undefined) event.key = ownKey;
  const place = say(storedIn.startsWith(INBOX_PREFIX) ? 'try.keptEvent' : 'try.job', { id });
  return { event, place, job: isOwn ? id : undefined };
}

async function* keptSamples(engine: Engine, { source }: Flow): AsyncGenerator<Sample[], void, void> {
  for await (const page of source ? keptPages(engine, { source: source.name }) : [])
    yield page.map(({ id, event }) => ({ event, place: say('try.keptEvent', { id }) }));
}

/** A page at a time, since a file may be larger than memory. */
export async function* samplePages(
  engine: Engine,
  flow: Flow,
  samples: Samples,
  signal: AbortSignal | undefined,
): AsyncGenerator<Sample[], void, void> {
  if ('job' in samples) return yield [await storedSample(engine, flow, samples.job)];
  if ('kept' in samples) return yield* keptSamples(engine, flow);
  const headers = headersOf(samples);
  if ('text' in samples) {
    const event = eventOfBytes(samples.text, { ...JSON_HEADERS, ...headers }, undefined);
    return yield [{ event, place: say('try.sample', { place: 1 }) }];
  }
  const sampleOf = (value: unknown, place: Text): Sample => {
    if (value === undefined)
      throw new RefloatError('invalid_payload', say('file.at', { place, problem: say('try.undefined') }));
    return { event: eventOfValue(value, undefined, headers), place };
  };
  if ('payloads' in samples)
    return yield Array.from(samples.payloads, (value, at) => sampleOf(value, say('try.sample', { place: at + 1 })));
  const { openRecordFile } = await import('../io/files/index.ts');
  const file = await openRecordFile(samples.file, { ...samples.format, keyFields: keyFieldsOf([flow]) }, signal);
  for await (const { records, lines } of file.pages(signal))
    yield records.map((record, at) => sampleOf(record, file.place(lines[at])));
}
