import { z } from 'zod';
import { isRecord, stringifyJson } from '../../core/json.ts';
import type { Failure, Outcome } from '../../core/outcome.ts';
import { role } from '../../core/ports/connector.ts';
import type { Destination } from '../../core/ports/destination.ts';
import type { HttpReply } from '../../core/ports/http.ts';
import type { Page } from '../../core/ports/reader.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { say } from '../../core/sentences/index.ts';
import type { Product } from '../channels/product.ts';
import { httpUrl, oneOrMany, secret, size } from '../../core/schema.ts';
import { HOUR, MINUTE, plural } from '../../core/units.ts';
import { below, answerOf, blameSetUp, wrongSetUp } from '../../io/service-api.ts';
import { CHANNEL, COMPARED_FIELDS, deliverProducts, invalid } from '../channels/deliver.ts';
import { httpRead } from '../../io/http-read.ts';
import { SentFields } from './hidden.ts';
import { Hosts, defaultHosts } from './hosts.ts';
import { Tasks } from './tasks.ts';

const options = z.strictObject({
  appId: z.string().regex(/^[a-z0-9]+$/i, 'An application id has only letters and digits.'),
  apiKey: secret,
  index: z.string().min(1),
  hosts: oneOrMany(httpUrl).optional(),
  maxRecordSize: size.prefault('10000B'),
  hidden: z.array(z.enum(COMPARED_FIELDS)).default([]),
});

type Hit = Record<string, unknown>;

const PAGE_SIZE = 1000;
/** Otherwise the index's own setting applies. `*` alone leaves out those that it ranks by. */
const EVERY_ATTRIBUTE = { attributesToRetrieve: ['*', ...COMPARED_FIELDS] };

/** Among a product's extras, it deletes the record. */
const DELETED = '_deleted';

const recordOf = ({ extras, ...fields }: Product): Hit => ({ ...fields, ...extras?.algolia, objectID: fields.sku });
const productOf = ({ objectID, ...fields }: Hit) => ({ salePrice: null, ...fields, sku: objectID });

function objectionTo(record: Hit, maxBytes: number): Failure | undefined {
  const counter = Object.keys(record).find((name) => isRecord(record[name]) && '_operation' in record[name]);
  if (counter) return invalid(`"${counter}" is an Algolia operation, which a retry would apply twice. Send its value.`);
  const bytes = Buffer.byteLength(stringifyJson(record));
  if (bytes <= maxBytes) return undefined;
  return invalid(
    `The record is too big for Algolia: ${plural(bytes, 'byte')}, and the limit is ${plural(maxBytes, 'byte')}. ` +
      'Shorten it, or raise maxRecordSize if your plan allows more.',
  );
}

function fieldOf<T>(answer: unknown, name: string): T {
  if (isRecord(answer) && name in answer) return answer[name] as T;
  throw wrongSetUp(`Algolia's reply has no "${name}".`);
}

export default role({
  options,
  create({ appId, apiKey, index, hosts: given, maxRecordSize, hidden }, context): Destination {
    const addresses = given ?? defaultHosts(appId);
    const hosts = new Hosts(addresses, { 'x-algolia-application-id': appId, 'x-algolia-api-key': apiKey }, context);
    const indexPath = `/1/indexes/${encodeURIComponent(index)}`;
    const comparedFields = COMPARED_FIELDS.filter((field) => !hidden.includes(field));
    const sentFields = new SentFields(comparedFields, context.notes);
    const jsonOf = (reply: HttpReply) => answerOf(reply, context.clock);

    function read(path: string, body: unknown, call: Call, attempts = 1, allow: number[] = []): Promise<HttpReply> {
      const http = { request: () => hosts.send(path, body, call, 'read') };
      const url = below(addresses[0] as string, path);
      return httpRead({ ...context, http }, { url }, call, { attempts, allow }).catch(blameSetUp);
    }

    /** An index exists only once something has been written to it. Until then this gives undefined. */
    async function readIndex(path: string, body: unknown, call: Call, attempts = 1): Promise<unknown> {
      const reply = await read(path, body, call, attempts, [404]);
      if (reply.status !== 404) return jsonOf(reply);
      if (/index.* does not exist/i.test(reply.text())) return undefined;
      throw wrongSetUp(`${addresses[0]} answers 404, and not as Algolia does.`);
    }

    const tasks = new Tasks(async (taskId, call) => {
      return fieldOf(jsonOf(await read(`${indexPath}/task/${taskId}`, undefined, call)), 'status') === 'published';
    }, context.clock);

    async function write(records: Hit[], call: Call): Promise<Outcome> {
      // `updateObject` would drop the fields that were left out.
      const requests = records.map((body) =>
        body[DELETED] === true
          ? { action: 'deleteObject', body: { objectID: body.objectID } }
          : { action: 'partialUpdateObject', body },
      );
      const reply = await hosts.send(`${indexPath}/batch`, { requests }, call, 'write');
      if (reply.status === 402 || reply.status === 404) throw wrongSetUp(`HTTP ${reply.status}: ${reply.text()}`);
      const outcome = await tasks.awaitBriefly(String(fieldOf<number | bigint>(jsonOf(reply), 'taskID')), call);
      await sentFields.note(records);
      return outcome;
    }

    /** Every product would be reported as different, and be sent again in vain. */
    async function refuseHidden(shown: ReadonlySet<string>, call: Call): Promise<void> {
      const suspects = await sentFields.sentBesides(shown);
      if (suspects.length === 0) return;
      const reply = await read(`${indexPath}/settings`, undefined, call, 5, [403]);
      const settings = reply.status === 403 ? undefined : (jsonOf(reply) as { unretrievableAttributes?: string[] });
      const fields = suspects.filter((field) => !settings || settings.unretrievableAttributes?.includes(field));
      if (fields.length > 0) throw wrongSetUp(say('algolia.hidden', { index, fields }));
    }

    async function* browse(call: Call): AsyncGenerator<Page> {
      const shown = new Set<string>();
      let count = 0;
      let cursor: string | undefined;
      do {
        const page = await readIndex(
          `${indexPath}/browse`,
          { ...EVERY_ATTRIBUTE, hitsPerPage: PAGE_SIZE, cursor },
          call,
          5,
        );
        if (page === undefined && !cursor) return;
        const hits = fieldOf<Hit[]>(page, 'hits');
        count += hits.length;
        for (const field of sentFields.heldBy(hits)) shown.add(field);
        yield { records: hits.map(productOf) };
        ({ cursor } = page as { cursor?: string });
      } while (cursor);
      if (count > 0) await refuseHidden(shown, call);
    }

    return {
      ...CHANNEL,
      comparedFields,
      withdrawal: { payload: (sku) => ({ sku, extras: { algolia: { [DELETED]: true } } }), removes: true },
      defaults: { concurrency: 2, timeoutMs: 3 * MINUTE, deadlineMs: HOUR },
      batchSize: 10_000,
      batchBytes: 8_000_000,
      deliverBatch: (jobs, call) =>
        deliverProducts(jobs, async (products) => {
          const records = products.map(recordOf);
          const objections = records.map((record) => objectionTo(record, maxRecordSize));
          const sound = records.filter((_, at) => !objections[at]);
          const outcome = sound.length > 0 ? await write(sound, call) : undefined;
          return objections.map((objection) => objection ?? (outcome as Outcome));
        }),
      poll: (_, taskId, call) => tasks.poll(taskId, call),
      finder: {
        async find(sku, call) {
          const answer = await readIndex(
            '/1/indexes/*/objects',
            { requests: [{ indexName: index, objectID: sku, ...EVERY_ATTRIBUTE }] },
            call,
          );
          const results = answer === undefined ? [] : fieldOf<unknown[]>(answer, 'results');
          return results.filter(isRecord).map(productOf);
        },
      },
      reader: { windowed: false, read: (_, call) => browse(call) },
      async checkConnection(call) {
        await readIndex(`${indexPath}/browse`, { hitsPerPage: 1 }, call);
      },
    };
  },
});
