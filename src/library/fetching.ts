// A source's `fetch` is a flow of its own. It stores each notification, and its delivery reads the record and gives that
// to the source's flows. So it has the breaker, dead letters and findings that every flow has.
import { createRecordRequest, recordRequestOptions } from '../connectors/http/record-request.ts';
import { hashOfValue } from '../core/content-hash.ts';
import { digestOf } from '../core/key.ts';
import { DONE, OutcomeError } from '../core/outcome.ts';
import { EventScope } from '../core/payload.ts';
import { role } from '../core/ports/connector.ts';
import type { Destination } from '../core/ports/destination.ts';
import { expression } from '../core/schema.ts';
import { eventOfValue } from '../engine/intake/entries.ts';
import { storeFromSource } from '../engine/intake/fan-out.ts';
import type { Flow, Source } from '../engine/model.ts';
import { FETCH_PREFIX } from '../engine/status.ts';
import { buildDestination } from './destinations.ts';
import type { OwnEngine } from './engine.ts';
import { buildFlow } from './flows.ts';

type RecordRequest = ReturnType<typeof createRecordRequest>;

/** Xero allows five requests at once, and the flows need some too. */
const CONCURRENCY = 3;

/** One key for each record, so that its reads take turns and an older state cannot land on a newer one. */
function keyOf({ requestFor }: RecordRequest): Flow['key'] {
  async function key(input: unknown): Promise<string> {
    const notification = input as EventScope;
    try {
      const request = await requestFor(notification);
      return `${request.url.pathname}#${digestOf(JSON.stringify(request)).slice(0, 12)}`;
    } catch (error) {
      // The filter may yet drop it. Otherwise its delivery fails in the same way, and says why.
      if (error instanceof OutcomeError) return hashOfValue(notification);
      throw error;
    }
  }
  return Object.assign(key, { text: 'the address of the record', paths: [] });
}

function destinationOf(engine: OwnEngine, source: Source, { recordsFor }: RecordRequest): Destination {
  return {
    idempotency: 'upsert',
    defaults: { concurrency: CONCURRENCY },
    async deliver({ body, headers }, call) {
      const flows = [...engine.flows.values()].filter((flow) => flow.source === source);
      for (const record of await recordsFor(new EventScope(body, headers), call)) {
        call.signal.throwIfAborted();
        // As from a list, so that a record that has not changed is a repeat in a `latest` flow too.
        await storeFromSource(engine, source, flows, eventOfValue(record, 'list', headers));
      }
      return DONE;
    },
  };
}

export async function buildFetchFlow(engine: OwnEngine, source: Source, given: unknown): Promise<Flow> {
  const name = FETCH_PREFIX + source.name;
  let rules: Pick<Flow, 'key' | 'filter'> = {};
  const fetching = role({
    options: recordRequestOptions.extend({ filter: expression().optional() }),
    create({ filter, ...options }, context) {
      const request = createRecordRequest(options, context);
      rules = { key: keyOf(request), filter };
      return destinationOf(engine, source, request);
    },
  });
  const withConnector = { ...engine, connectors: { fetch: { destination: () => Promise.resolve(fetching) } } };
  const destination = await buildDestination(withConnector, name, { fetch: given }, ['sources', source.name]);
  const flow = await buildFlow(engine, name, { to: name, mode: 'latest', key: 'body' }, new Map([[name, destination]]));
  return { ...flow, ...rules };
}
