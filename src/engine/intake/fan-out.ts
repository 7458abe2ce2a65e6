// One webhook into each flow of its source.
import type { Admission, Entry } from '../../core/job.ts';
import { digestOf } from '../../core/key.ts';
import type { Engine, Flow, Source } from '../model.ts';
import { type Event, entriesFor } from './entries.ts';

/** Past either of these, what is ready is stored before the next flow is read. */
const MOST_ENTRIES_HELD = 5000;
const MOST_LENGTH_HELD = 8 * 1024 * 1024;
/** A body of this size is stored once for all the flows that filter it out. */
const SHARED_FROM_LENGTH = 32 * 1024;

/** Bytes of memory for each byte of a body: parsed, as a flow's job, and as the jobs of small items. */
const GROWTH = { parsed: 8, job: 3, split: 50 };

/** How many times its own size an event may take on its way into these flows. */
export function growthIn(flows: Flow[]): number {
  return flows.reduce((growth, flow) => growth + (flow.split ? GROWTH.split : GROWTH.job), GROWTH.parsed);
}

function sharingOneBody(entries: Entry[]): Entry[] {
  const [first, second] = entries;
  if (!first || !second) return entries;
  const sharedAs = digestOf(first.body);
  return entries.map((entry) => ({ ...entry, sharedAs, body: entry === first ? entry.body : '' }));
}

const isRepeat = ({ status }: Admission) => status === 'duplicate' || status === 'conflict';

/**
 * Gives whether every flow had it already. An ordinary event is one commit. A large one may be several, each of whole
 * flows: the sender is answered after the last, and if it must send again, the earlier ones find a duplicate.
 */
export async function storeInFlows(engine: Pick<Engine, 'submit'>, flows: Flow[], event: Event): Promise<boolean> {
  const isShared = (entry: Entry) => entry.aside?.cause === 'filtered' && entry.body === event.body;
  const isLarge = event.body.length >= SHARED_FROM_LENGTH;
  const filtered: Entry[] = [];
  let held: Entry[] = [];
  let length = 0;
  let isKnown = true;
  for (const flow of flows) {
    if (held.length > MOST_ENTRIES_HELD || length > MOST_LENGTH_HELD) {
      if (!(await engine.submit(held)).every(isRepeat)) isKnown = false;
      held = [];
      length = 0;
    }
    const entries = entriesFor(flow, event);
    for (const entry of entries instanceof Promise ? await entries : entries) {
      if (isLarge && isShared(entry)) {
        filtered.push(entry);
      } else {
        held.push(entry);
        length += entry.body.length;
      }
    }
  }
  held.push(...sharingOneBody(filtered));
  return (await engine.submit(held)).every(isRepeat) && isKnown;
}

/** `storeInFlows`, except that a source with no flow yet keeps the event until it has one. */
export function storeFromSource(engine: Engine, source: Source, flows: Flow[], event: Event): Promise<boolean> {
  if (flows.length > 0) return storeInFlows(engine, flows, event);
  return engine.store.keepEvent(source.name, { body: event.body, headers: event.headers }).then(() => false);
}
