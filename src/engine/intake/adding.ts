import { RefloatError } from '../../core/errors.ts';
import type { Admission, Entry } from '../../core/job.ts';
import { parseJson } from '../../core/json.ts';
import { toKey } from '../../core/key.ts';
import type { Text } from '../../core/sentences/index.ts';
import { formatSize, parseDuration } from '../../core/units.ts';
import type { SqlClient } from '../../store/backend.ts';
import { MOST_PRIORITY, entriesFor, eventOfValue, toPriority } from './entries.ts';
import type { Engine, Flow } from '../model.ts';

export const MOST_PAYLOAD_BYTES = 25 * 1024 * 1024;

export interface AddOptions {
  /** Such as `'10m'`. */
  delay?: string;
  at?: Date;
  /** Higher runs first. The default is 0. */
  priority?: number;
  /** A `pg` client with a transaction open on the store's database. The jobs exist only if that commits. */
  client?: SqlClient;
}

export interface AddOneOptions extends AddOptions {
  /** Used instead of the flow's key. */
  key?: string | number | bigint;
}

export interface Added extends Admission {
  key: string;
  /** False for a key that the flow already had, and for an event that was filtered or out of date. */
  isNew: boolean;
}

const refusal = (message: Text, hint?: string) => new RefloatError('invalid_payload', message, { hint });

function timing({ delay, at, priority }: AddOptions): Partial<Entry> | undefined {
  if (delay === undefined && at === undefined && priority === undefined) return undefined;
  const delayMs = delay === undefined ? undefined : parseDuration(String(delay));
  if (delay !== undefined && delayMs === undefined)
    throw refusal(`The delay "${delay}" cannot be read.`, 'Write it like 90s or 10m.');
  if (at !== undefined && !(at instanceof Date && Number.isFinite(at.getTime())))
    throw refusal('`at` is not a valid Date.');
  if (priority !== undefined && toPriority(priority) === undefined) {
    throw refusal(`A priority is a whole number within ${MOST_PRIORITY} of zero.`);
  }
  return {
    ...(delayMs !== undefined && { delayMs }),
    ...(at && { runAt: at.getTime() }),
    ...(priority !== undefined && { priority: Number(priority) }),
  };
}

/** The caller is there to hear about a bad payload, so it is refused instead of becoming a dead letter. */
function refuseUnreadable(entries: Entry[]): Entry[] {
  for (const { aside } of entries) if (aside?.cause === 'unreadable') throw refusal(aside.reason);
  return entries;
}

async function validated(flow: Flow, pending: Entry[] | Promise<Entry[]>): Promise<Entry[]> {
  const entries = refuseUnreadable(await pending);
  // Checked as it will come back from the store, where a Date is text.
  for (const { aside, body } of entries)
    if (!aside && !flow.transform) await flow.validate?.(parseJson(body as string));
  return entries;
}

export function entriesOfPayload(flow: Flow, payload: unknown, key?: string): Entry[] | Promise<Entry[]> {
  if (payload === undefined) throw refusal('The payload is undefined.');
  const event = eventOfValue(payload);
  if (event.body.length > MOST_PAYLOAD_BYTES)
    throw refusal(`The payload is larger than ${formatSize(MOST_PAYLOAD_BYTES)}.`);
  event.key = key;
  const entries = entriesFor(flow, event);
  return entries instanceof Promise || flow.validate ? validated(flow, entries) : refuseUnreadable(entries);
}

/** Adds all of the payloads or none. */
export async function addPayloads(
  engine: Engine,
  flow: Flow,
  payloads: Iterable<unknown>,
  options: AddOneOptions,
): Promise<Added[]> {
  const overrides = timing(options);
  const key = options.key === undefined ? undefined : (toKey(options.key) ?? '');
  const entries: Entry[] = [];
  let index = 0;
  try {
    for (const payload of payloads) {
      // Without a needless wait, callers reach the store one by one, and it starts while the others still prepare.
      const own = entriesOfPayload(flow, payload, key);
      for (const entry of own instanceof Promise ? await own : own)
        entries.push(overrides ? Object.assign(entry, overrides) : entry);
      index++;
    }
  } catch (error) {
    if (!(error instanceof RefloatError) || (Array.isArray(payloads) && payloads.length === 1)) throw error;
    throw new RefloatError(error.code, `Payload ${index}: ${error.message}`, {
      hint: error.hint ?? 'Nothing was added.',
    });
  }
  const admissions = await (options.client ? engine.store.addWithin(options.client, entries) : engine.submit(entries));
  return admissions.map(({ id, status }, at) => ({
    id,
    key: (entries[at] as Entry).key,
    status,
    isNew: status === 'added',
  }));
}
