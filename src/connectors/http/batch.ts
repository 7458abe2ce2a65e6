import { JSON_HEADERS } from '../../core/body.ts';
import { RefloatError, messageOf } from '../../core/errors.ts';
import { type Expression, isTruthy } from '../../core/expression.ts';
import { stringifyJson } from '../../core/json.ts';
import { clip, digestOf, toKey } from '../../core/key.ts';
import type { Outcome } from '../../core/outcome.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import type { Delivery, Destination } from '../../core/ports/destination.ts';
import type { HttpReply } from '../../core/ports/http.ts';
import type { Call } from '../../core/ports/runtime.ts';
import type { Endpoint } from './endpoint.ts';
import { createJudge, orDoubt } from './judge.ts';
import type { BatchOptions, SendOptions } from './options.ts';
import { quoting, scopeOfReply } from './reply.ts';
import { createSend } from './send.ts';

const MULTI_STATUS = 207;

function refuseConflicts(options: SendOptions, endpoint: Endpoint, context: ConnectorContext): void {
  const refuse = (what: string, hint: string) => {
    throw new RefloatError('invalid_batch', `batch cannot be used with ${what}.`, { hint });
  };
  if (context.idempotency === 'key') {
    refuse('idempotency: key', 'A job may be retried in another batch, under another key. Use upsert or find.');
  }
  if (context.callback) refuse('callback', 'A callback belongs to one job.');
  if (endpoint.uses.length > 0) refuse(`{${endpoint.uses[0]}}`, 'One request carries many jobs.');
  if (endpoint.sendsForms) refuse('a form', 'A batch is a JSON list.');
  if (options.method === 'GET') refuse('GET', 'A batch travels in the body.');
}

/** The payload's own bytes where they are JSON. Parsing first keeps a broken one from spoiling the list. */
function jsonOf(job: Delivery): string {
  const payload = job.payload();
  const isOwnJson = typeof job.body === 'string' && job.headers['content-type']?.toLowerCase().includes('json');
  return isOwnJson ? job.body.replace(/^\ufeff/, '') : stringifyJson(payload);
}

/** Each job's own result, or undefined where the reply has none for it. */
async function pairResults(results: unknown[], jobs: readonly Delivery[], key: Expression | undefined) {
  if (!key) {
    if (results.length === jobs.length) return results;
    throw new Error(`${results.length} results for ${jobs.length} items`);
  }
  const byKey = new Map<string | undefined, unknown[]>();
  for (const result of results) {
    const name = toKey(await key(result));
    byKey.getOrInsert(name, []).push(result);
  }
  return jobs.map((job) => byKey.get(job.key)?.shift());
}

async function outcomesOf(reply: HttpReply, jobs: readonly Delivery[], batch: BatchOptions): Promise<Outcome[]> {
  const { status } = reply;
  const results = await batch.results?.(scopeOfReply(reply));
  if (!Array.isArray(results)) throw new Error(`no list at ${batch.results?.text}`);
  const outcomes: Outcome[] = [];
  for (const result of await pairResults(results, jobs, batch.key)) {
    if (result === undefined) {
      outcomes.push({ kind: 'doubt', status, reason: 'The reply holds no result for this item.' });
    } else if (isTruthy(await batch.success?.(result))) {
      outcomes.push({ kind: 'done', status });
    } else {
      const kind = isTruthy(await batch.retry?.(result)) ? 'unavailable' : 'invalid';
      const said = stringifyJson(result);
      outcomes.push({ kind, status, reply: said, reason: `The item was refused: ${clip(said, 300)}` });
    }
  }
  return outcomes;
}

/** A destination that takes a JSON list of payloads. */
export function createBatches(
  batch: BatchOptions,
  options: SendOptions,
  endpoint: Endpoint,
  context: ConnectorContext,
): Destination {
  refuseConflicts(options, endpoint, context);
  const send = createSend(options, endpoint, context);
  const judge = createJudge(options, context);
  const [opening, closing] = batch.field ? [`{${JSON.stringify(batch.field)}:[`, ']}'] : ['[', ']'];

  async function sendList(items: Map<Delivery, string>, call: Call): Promise<Outcome[] | Outcome> {
    const jobs = [...items.keys()];
    const body = opening + [...items.values()].join(',') + closing;
    const id = digestOf(jobs.map((job) => job.idempotencyKey).join() + body);
    const reply = await send({ ...JSON_HEADERS, 'idempotency-key': id }, body, id, {}, call);
    const outcome = await judge(reply);
    if (outcome.kind !== 'done') return outcome;
    if (batch.results) return orDoubt(reply, () => outcomesOf(reply, jobs, batch));
    if (reply.status !== MULTI_STATUS) return outcome;
    return { kind: 'doubt', ...quoting(reply, 'HTTP 207 says that some items may have failed; set batch.results') };
  }

  async function deliverBatch(jobs: readonly Delivery[], call: Call): Promise<Outcome[] | Outcome> {
    const items = new Map<Delivery, string>();
    const unreadable = new Map<Delivery, Outcome>();
    for (const job of jobs) {
      try {
        items.set(job, jsonOf(job));
      } catch (error) {
        unreadable.set(job, { kind: 'invalid', reason: messageOf(error) });
      }
    }
    const sent = items.size > 0 ? await sendList(items, call) : [];
    if (unreadable.size === 0 || (!Array.isArray(sent) && sent.kind === 'invalid')) return sent;
    let next = 0;
    return jobs.map((job) => unreadable.get(job) ?? (Array.isArray(sent) ? (sent[next++] as Outcome) : sent));
  }

  return { batchSize: batch.size, batchBytes: batch.maxBytes, deliverBatch, checkConnection: endpoint.check };
}
