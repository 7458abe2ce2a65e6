// A sender may sign and send an error in place of an event. As a job it would be filtered out, and nobody would know.
import type { Headers } from '../../core/body.ts';
import type { SenderError } from '../../core/ports/sender.ts';
import { MINUTE } from '../../core/units.ts';
import type { Engine, Source } from '../model.ts';

export interface NotedError extends SenderError {
  topic: string;
  at: number;
}

declare module '../../store/ops/records.ts' {
  interface RecordKinds {
    'sender-error': NotedError;
  }
}

/** Another process may have noted the error, so events go on asking now and then. */
const ASK_EVERY_MS = MINUTE;
/** Headers are not always signed, so the memory of topics is bounded. */
const MOST_TOPICS = 100;

const prefixOf = (source: Source) => `${source.name}~`;

export async function senderErrorsOf({ store }: Engine, source: Source): Promise<NotedError[]> {
  if (!source.sender?.errors) return [];
  return (await store.listRecords('sender-error', { prefix: prefixOf(source) })).map(({ data }) => data);
}

/** Gives the function that says whether an authentic request is an error, and keeps the record of those up to date. */
export function watchSenderErrors(engine: Engine, source: Source) {
  const errors = source.sender?.errors;
  if (!errors) return undefined;
  const { store, clock } = engine;
  const soundUntil = new Map<string, number>();

  async function note(topic: string, error: SenderError): Promise<void> {
    soundUntil.delete(topic);
    engine.count(`source:${source.name}`, 'senderError');
    const data = { ...error, topic, at: clock.now() };
    await store.putRecords('sender-error', [{ id: prefixOf(source) + topic, data }]);
  }

  async function clear(topic: string): Promise<void> {
    if (soundUntil.size >= MOST_TOPICS) soundUntil.clear();
    soundUntil.set(topic, clock.elapsed() + ASK_EVERY_MS);
    await store.deleteRecords('sender-error', [prefixOf(source) + topic]);
  }

  return (body: Buffer, headers: Headers): boolean => {
    const topic = headers[errors.topicHeader] ?? '';
    const error = errors.errorIn(body, headers);
    if (!error && (soundUntil.get(topic) ?? -Infinity) > clock.elapsed()) return false;
    // A store that cannot be written has a finding of its own, and the next request tries again.
    (error ? note(topic, error) : clear(topic)).catch(() => soundUntil.delete(topic));
    return error !== undefined;
  };
}
