import { z } from 'zod';
import { RefloatError, messageOf } from '../../core/errors.ts';
import { clip, digestOf } from '../../core/key.ts';
import { type Outcome, OutcomeError } from '../../core/outcome.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import type { Delivery, Destination } from '../../core/ports/destination.ts';
import type { HttpReply, HttpRequest } from '../../core/ports/http.ts';
import type { Page, Window } from '../../core/ports/reader.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { MINUTE, SECOND } from '../../core/units.ts';
import { httpRead, plainAddress } from '../../io/http-read.ts';
import type { Endpoint } from '../http/endpoint.ts';
import { TRIAL_KEY } from '../http/finder.ts';
import { quoting } from '../http/reply.ts';
import type { N8nOptions } from './options.ts';
import { failureOfN8n } from './replies.ts';

const HINT = 'With `table: true` the workflow must be a copy of examples/n8n/protected-webhook.json.';

const acceptance = z.object({ execution: z.string().min(1).max(100) });
const listing = z.object({
  rows: z.array(
    z.object({
      id: z.number(),
      key: z.string(),
      status: z.enum(['done', 'failed', 'retry']),
      reason: z.string().nullish(),
      execution: z.string(),
      createdAt: z.string(),
    }),
  ),
});

type Row = z.output<typeof listing>['rows'][number];

const isDone = (row: Row) => row.status === 'done';

function readAs<T>(schema: z.ZodType<T>, reply: HttpReply): T | undefined {
  try {
    return schema.parse(reply.json());
  } catch {
    return undefined;
  }
}

/**
 * An `Idempotency-Key` that outlasts a look-up. The usual one changes once a key is found absent, but a run that is
 * absent from the table may have been cut off after its work.
 */
export function lastingKeyOf({ flow, key, id }: Delivery): string {
  return digestOf(`${flow}\n${id}\n${key}`);
}

/** The example workflow adds a row for each run that ends, and serves the rows to a GET of its own address. */
export function createTable(options: N8nOptions, endpoint: Endpoint, context: ConnectorContext) {
  if (endpoint.uses.length > 0 || options.method !== 'POST') {
    throw new RefloatError('invalid_table', '`table` needs POST, and an address and headers without placeholders.');
  }
  const address = endpoint.url({});
  // With a callback, asking is only for the callback that got lost.
  const pollAfterMs = context.callback ? MINUTE : 5 * SECOND;

  async function request(wanted: HttpRequest, call?: Call): Promise<HttpReply> {
    const reply = await endpoint.http.request(wanted, call);
    const failure = failureOfN8n(reply);
    if (!failure) return reply;
    const reason = failure.kind === 'misconfigured' ? `The workflow does not answer GET. ${HINT}` : failure.reason;
    throw new OutcomeError({ ...failure, reason });
  }

  async function rowsWhere(filter: Record<string, string>, call: Call, attempts: number): Promise<Row[]> {
    const url = new URL(address);
    for (const [name, value] of Object.entries(filter)) url.searchParams.set(name, value);
    const wanted = { url, headers: endpoint.headers({}) };
    const rows = readAs(listing, await httpRead({ ...context, http: { request } }, wanted, call, { attempts }))?.rows;
    if (rows) return rows;
    throw new RefloatError('unexpected_reply', `${plainAddress(url)} did not answer with its table.`, { hint: HINT });
  }

  function accept(reply: HttpReply): Outcome {
    const receipt = readAs(acceptance, reply)?.execution;
    if (receipt) return { kind: 'accepted', receipt, pollAfterMs, status: reply.status };
    return { kind: 'doubt', stillWorking: true, ...quoting(reply, `${HINT} This one answered`) };
  }

  async function poll({ key }: Delivery, receipt: string, call: Call): Promise<Outcome> {
    const waiting = { kind: 'accepted', receipt, pollAfterMs } as const;
    try {
      const row = (await rowsWhere({ key }, call, 1)).find((each) => each.key === key && each.execution === receipt);
      if (!row) return waiting;
      if (isDone(row)) return { kind: 'done' };
      return {
        kind: row.status === 'retry' ? 'doubt' : 'invalid',
        reason: clip(row.reason || 'The workflow failed.', 500),
      };
    } catch (error) {
      return { ...waiting, reply: messageOf(error) };
    }
  }

  async function* read({ from, to }: Window, call: Call): AsyncGenerator<Page> {
    const window = {
      ...(from !== undefined && { from: new Date(from).toISOString() }),
      ...(to !== undefined && { to: new Date(to).toISOString() }),
    };
    for (let after = 0; ;) {
      const rows = await rowsWhere({ ...window, after: String(after) }, call, 5);
      if (rows.length === 0) return;
      if (rows.some((row, index) => row.id <= (rows[index - 1]?.id ?? after))) {
        throw new RefloatError('incomplete_list', `The rows after number ${after} came out of order.`, { hint: HINT });
      }
      after = (rows.at(-1) as Row).id;
      yield { records: rows.filter(isDone) };
    }
  }

  const find = async (key: string, call: Call) => (await rowsWhere({ key }, call, 1)).filter(isDone);
  const abilities = {
    idempotency: context.idempotency ?? 'find',
    recordKey: 'key',
    finder: { find },
    reader: { read, windowed: true },
    poll,
    checkConnection: async (call) => void (await find(TRIAL_KEY, call)),
  } satisfies Partial<Destination>;
  return { accept, abilities };
}
