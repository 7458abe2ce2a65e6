import type { Entry } from '../../core/job.ts';
import { entriesFor, eventOfValue } from '../../engine/intake/entries.ts';
import type { FlowContext } from '../flow-context.ts';
import { readPages } from '../reads.ts';
import { sourceItems } from '../reconcile/source-end.ts';

/** Every record of the source as intake would take it, page by page. With no `list`, what Refloat received stands in. */
export async function* wholeSource(
  context: FlowContext,
  arrivedAt: number,
  signal?: AbortSignal,
): AsyncGenerator<Entry[]> {
  const { flow } = context;
  const reader = flow.source?.reader;
  async function* pagesOfEvents() {
    if (!reader)
      for await (const items of sourceItems(context, {}, signal)) yield items.flatMap(({ stored }) => stored ?? []);
    else
      for await (const { records, headers } of readPages(reader, {}, signal))
        yield records.map((record, at) => eventOfValue(record, 'list', headers?.[at]));
  }
  for await (const events of pagesOfEvents()) {
    signal?.throwIfAborted();
    const entries: Entry[] = [];
    for (const event of events)
      for (const entry of await entriesFor(flow, event)) entries.push({ ...entry, origin: 'list', arrivedAt });
    yield entries;
  }
}
